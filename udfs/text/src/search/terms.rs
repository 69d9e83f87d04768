//! Reduces prose and code to stems, and counts a query's terms in them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use crate::rarity::camel_words;
use crate::record;

/// Longer words are hashes and encoded data.
const LONGEST_WORD: usize = 24;
const MOST_CACHED_STEMS: usize = 100_000;
/// Words that hold a sentence or a statement together, and say nothing of its subject.
const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before being but by \
    can could did do does doesn doing don for from had has have having he her here him his how i if in into is isn it \
    its just ll me more most my of on once or other our out over own re same she should so some such than that the \
    their them then there these they this those through to too until up us ve very was we were what when where which \
    while who why will with won would you your \
    hi hello hey thanks thank please great good nice cheers regards really anyone everyone folks guys hope \
    const def elif else fn func let nil none null pub self var void return";

thread_local! {
    /// Stemming costs a hundred times a look-up, and text repeats its words. A stop word's stem is empty.
    static STEMS: RefCell<HashMap<Box<str>, Box<str>>> = RefCell::default();
}

fn stem(word: &str) -> Box<str> {
    let word = word.to_lowercase();
    if word.chars().nth(1).is_none() || STOP_WORDS.split(' ').any(|stop| stop == word) {
        return Box::default();
    }
    Stemmer::create(Algorithm::English).stem(&word).into()
}

/// Chinese and Japanese are written without spaces.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// In those scripts, each two neighbours stand for a word.
fn for_each_pair(text: &str, mut visit: impl FnMut(&str)) {
    for ((start, first), (at, second)) in text.char_indices().zip(text.char_indices().skip(1)) {
        if is_unspaced(first) && is_unspaced(second) {
            visit(&text[start..at + second.len_utf8()]);
        }
    }
}

/// The words of identifiers and prose, and also codes such as `E501` or `http2`, and flags such as `-k`.
fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    if !text.is_ascii() {
        for_each_pair(text, &mut visit);
    }
    let fits = |word: &str, most| word.len() > 1 && (word.len() <= most || word.chars().count() <= most);
    let is_break = |c: char| (!c.is_alphanumeric() && c != '-') || is_unspaced(c);
    for run in text.split(is_break).filter(|run| run.len() > 1) {
        if let [b'-', letter] = run.as_bytes()
            && letter.is_ascii_alphabetic()
        {
            visit(run);
        }
        for part in run.split('-').filter(|part| fits(part, 4 * LONGEST_WORD)) {
            let words = part.split(char::is_numeric).flat_map(camel_words);
            words.filter(|word| fits(word, LONGEST_WORD)).for_each(&mut visit);
            let letters = part.trim_end_matches(char::is_numeric);
            if (1..=5).contains(&letters.len())
                && letters.len() < part.len()
                && !letters.contains(char::is_numeric)
            {
                visit(part);
            }
        }
    }
}

/// Appends the stems of `text` to `terms`, in order and each followed by a space. Returns how many.
pub fn push_terms(text: &str, terms: &mut String) -> usize {
    STEMS.with_borrow_mut(|stems| {
        if stems.len() > MOST_CACHED_STEMS {
            stems.clear();
        }
        let mut count = 0;
        for_each_word(text, |word| {
            let stem = match stems.get(word) {
                Some(known) => known,
                None => stems.entry(word.into()).or_insert(stem(word)),
            };
            if !stem.is_empty() {
                terms.extend([stem.as_ref(), " "]);
                count += 1;
            }
        });
        count
    })
}

/// The stems of `text`, in order and between spaces.
pub fn terms(text: &str) -> String {
    let mut terms = String::new();
    push_terms(text, &mut terms);
    terms.pop();
    terms
}

/// The distinct stems in the names of files. `pool.js` and `test/poolSpec.js` have the same.
pub fn name_terms(paths: &[String]) -> String {
    let names =
        paths.iter().filter_map(|path| path.rsplit('/').next()?.split('.').find(|part| !part.is_empty()));
    let stems = terms(&names.collect::<Vec<_>>().join(" "));
    let distinct: BTreeSet<&str> = stems.split(' ').filter(|stem| !["test", "spec"].contains(stem)).collect();
    Vec::from_iter(distinct).join(" ")
}

record! {
    /// How often a text has one term of a query.
    pub struct Hit {
        /// The term's place in the query, from 1.
        pub term: i64,
        /// How often the text has it.
        pub count: i64,
    }
}

/// Terms to look for, between commas.
pub struct Query<'a> {
    /// Each word's number, and its place if it is a term by itself.
    words: HashMap<&'a [u8], (u32, Option<i64>)>,
    pairs: HashMap<(u32, u32), i64>,
}

impl<'a> Query<'a> {
    /// Parses the terms.
    pub fn new(terms: &'a str) -> Self {
        let mut query = Self { words: HashMap::default(), pairs: HashMap::default() };
        for (term, place) in terms.split(',').map(str::trim).zip(1..) {
            match term.split_once(' ') {
                Some((first, second)) => {
                    let pair = (query.word(first).0, query.word(second).0);
                    query.pairs.insert(pair, place);
                }
                None if term.is_empty() => {}
                None => query.word(term).1 = Some(place),
            }
        }
        query
    }

    fn word(&mut self, word: &'a str) -> &mut (u32, Option<i64>) {
        let next = self.words.len() as u32;
        self.words.entry(word.as_bytes()).or_insert((next, None))
    }

    /// Which of its terms occur in `terms`, and how often.
    pub fn hits(&self, terms: &str) -> Vec<Hit> {
        let (mut places, mut previous) = (Vec::new(), None);
        for word in terms.as_bytes().split(|&byte| byte == b' ') {
            let known = self.words.get(word);
            if let Some(&(number, place)) = known {
                places.extend(place);
                places.extend(previous.and_then(|previous| self.pairs.get(&(previous, number))));
            }
            previous = known.map(|known| known.0);
        }
        places.sort_unstable();
        places.chunk_by(i64::eq).map(|same| Hit { term: same[0], count: same.len() as i64 }).collect()
    }
}
