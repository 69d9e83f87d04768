//! Splits a Postgres pattern for times, such as `YYYY-MM`, into its fields and its text.

/// Each stands before the shorter ones that it starts with.
const FIELDS: &str = "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY \
    IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";
/// The fields that may also be written with one capital.
const NAMES: [&str; 4] = ["MONTH", "MON", "DAY", "DY"];

/// The case in which a field is written, and so prints its words.
#[derive(Debug, Clone, Copy)]
pub(super) enum Case {
    Upper,
    Lower,
    Capital,
}

impl Case {
    pub fn apply(self, word: &str) -> String {
        match self {
            Self::Upper => word.to_uppercase(),
            Self::Lower => word.to_lowercase(),
            Self::Capital => {
                let (first, rest) = word.split_at_checked(1).unwrap_or((word, ""));
                first.to_uppercase() + &rest.to_lowercase()
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Field {
    /// In upper case.
    pub name: &'static str,
    pub case: Case,
    /// Whether `FM` is before it, which drops its padding.
    pub is_unpadded: bool,
    /// Whether `TM` is before it, which drops the padding of a name.
    pub is_translated: bool,
    /// Set if `TH` or `th` follows it.
    pub ordinal: Option<Case>,
}

#[derive(Debug)]
pub(super) enum Piece {
    Text(char),
    Field(Field),
}

/// Whether a pattern is DataFusion's, as in `%Y-%m`.
pub(super) fn is_strftime(pattern: &str) -> bool {
    pattern.contains('%')
}

/// Takes `word` from the start of `rest`, if it is there in one of the cases that Postgres reads.
fn take(rest: &mut &str, word: &str) -> Option<Case> {
    let (start, after) =
        rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word))?;
    let mut cases =
        [Case::Upper, Case::Lower].into_iter().chain(NAMES.contains(&word).then_some(Case::Capital));
    let case = cases.find(|case| case.apply(word) == start)?;
    *rest = after;
    Some(case)
}

pub(super) fn pieces(mut rest: &str) -> Vec<Piece> {
    let (mut pieces, mut is_quoted) = (Vec::new(), false);
    while !rest.is_empty() {
        if !is_quoted {
            let is_unpadded = take(&mut rest, "FM").is_some();
            let is_translated = !is_unpadded && take(&mut rest, "TM").is_some();
            if let Some((name, case)) =
                FIELDS.split(' ').find_map(|name| Some((name, take(&mut rest, name)?)))
            {
                let ordinal = take(&mut rest, "TH");
                pieces.push(Piece::Field(Field { name, case, is_unpadded, is_translated, ordinal }));
                continue;
            }
        }
        let mut letters = rest.chars();
        match letters.next() {
            Some('"') => is_quoted = !is_quoted,
            Some('\\') if is_quoted || letters.as_str().starts_with('"') => {
                pieces.push(Piece::Text(letters.next().unwrap_or('\\')));
            }
            letter => pieces.extend(letter.map(Piece::Text)),
        }
        rest = letters.as_str();
    }
    pieces
}
