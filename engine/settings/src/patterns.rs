//! The default patterns.
//!
//! They match ASCII word boundaries, which keeps the regex engine on its fast path for messages that are not
//! ASCII.

/// The id of any advisory counts too.
pub(super) const SECURITY: &str = concat!(
    r"(?im-u)^Merge commit from fork|\.security\.\w+$|/security/\d",
    r"|^\[?(security|sec)[\]:(]|^\w+\(security\)!?:|\[security\]|\bsecurity (fix|issue|bug|hole|vulnerabilit|advisory)",
);

pub(super) const SECURITY_LABEL: &str = r"(?im-u)^(\w+[:/] ?)?(security|vulnerability|cve)\b";

pub(super) const MARKER: &str = concat!(
    r"(?im-u)^ *(cc: *<?(\w+-)?stable\b|cc:(?u:.*)[ ,<](\w+-)?stable@|backport(-to|-through)?: *(v?\d|yes|all|stable|lts|@?[a-z][\w/-]*[-/@]v?\d)|backpatch-through:|pick-to:|mfc after:)",
    r"|\b(should|must|needs to) be backported\b",
);

pub(super) const LABEL: &str = concat!(
    r"(?i-u)^((needs?|to|pending)[-_ :/]*(backport|cherry[-_ ]?pick)|backport([-_ :/]+(to\b|candidate|needed|(stable|lts)$|(@?[a-z][\w/-]*[-/@])?v?\d)|$)",
    r"|cherry[-_ ]?pick([-_ :/]+(candidate|([a-z]+[-/])?v?\d)|$))|backport[-_ ]candidate",
);

/// It must be a whole label or line, because prose such as "do not backport this without #12" asks for a backport.
pub(super) const NO_BACKPORT: &str = concat!(
    r"(?im-u)^ *\[?((do[-_ ]?not|don'?t|won'?t|no|never|skip)[-_ ](backport|cherry[-_ ]?pick|land[-_ ]on)",
    r"(([-_ :/]+((to|on)[-_ ])?([a-z]+[-/])?v?\d[\w.]*,?)+|:(?u:.*)|[.!\]]?)",
    r"|backport(-to)?[-_ :/]+(no|none|never|skip|declined|not[-_ ]needed)( *[-,;:(#](?u:.*)|\.)?|cc: *<?stable\+noautosel@(?u:.*))\r?$",
);

pub(super) const FIX_TITLE: &str = concat!(
    r"(?i-u)\b(fix(es|ed|ing)?|bug(fix)?|hotfix|regression|crash(es|ing)?|panics?|segfault|leak(s|ed|ing)?|deadlock|race",
    r"|hangs?|overflow|underflow|corrupt\w*|use[- ]after[- ]free|double[- ]free|out[- ]of[- ]bounds|(null|nil) (pointer|deref\w*)",
    r"|avoid|prevent|don'?t|do not|never|correct(ly)?|incorrect(ly)?|wrong(ly)?|properly|broken|missing|work ?around",
    r"|handle|ensure|tolerate|guard|reject|restore|preserve|respect|honou?r",
    r"|accept|should(n'?t)?|skip|fail(s|ed|ures?)|unexpected|spurious|stuck|infinite|uninitiali[sz]ed|false (positive|negative)s?)\b",
);

pub(super) const FIX_TEXT: &str = concat!(
    r"(?im-u)^fixes: *[0-9a-f]{7,}|\bfix(es|ed)?:? +(#|https?:[!-~]+/issues/)\d|\b(regression|segfaults?|deadlocks?|use[- ]after[- ]free|memory leak|data race|race condition)\b",
    r"|\b(fix(es|ed)?|caus(es?|ed|ing)|leads? to|results? in) (an? |the |this )?(\w+ )?(bug|crash|panic|leak|hang|race|corruption)",
    r"|\b(crash(es|ed)|panic(s|ked)|hangs|(fails?|failed) with|would (fail|crash|panic|hang|leak))\b",
);

pub(super) const CHORE: &str = concat!(
    r"(?i-u)^\[?(build|chore|ci|docs?|style|tests?|refactor|feat|enh|sty|tst|deps|gha|perf|bench|release|\w+-ci|pre-commit\.ci)(\([\w ,./-]*\))?!?[:\]]",
    r"|^(bump|optimi[sz]e|speed up|refactor|simplify|clean ?up|rename|implement)\b",
    r"|\b(typos?|fix typing|fix (code )?format$|spelling|grammar|lint(ers?|ing)?|flaky|formatting|whitespace|codespell|mypy|godoc|docstrings?|comments?)\b",
);

pub(super) const FIX_FRAGMENT: &str =
    r"(?i-u)[./](bugfix|bug|fix|fixed|false_positive|false_negative)(\.\d+)?(\.\w+)?$|/(bugfix(es)?|fixed)/";

pub(super) const FEATURE_FRAGMENT: &str = concat!(
    r"(?i-u)\.(feature|new_feature|new_check|improvement|breaking|deprecation|removal|doc|contrib|misc|internal|packaging|vendor)",
    r"(\.\d+)?(\.\w+)?$",
);

pub(super) const CHANGELOG: &str = concat!(
    r"(?i-u)(^|/)(change_?logs?|changes|news|history|release[-_]?notes)(\.(md|rst|txt|adoc))?$",
    r"|(^|/)(changelogs?(\.d)?|\.changeset|news(\.d|fragments)|release[-_]?notes|whatsnew|upcoming_changes)/|^(changes|news)/",
);
