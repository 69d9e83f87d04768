//! Says in sentences what an answer could not check.

use crate::answer::Part;
use crate::wording::SKIP_CAUSES;

impl Part {
    /// The notes, and what could not be checked, as sentences.
    pub fn remarks(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|skipped| {
            format!("Not checked: {} ({}).", skipped.leg.replace('_', " "), SKIP_CAUSES.of(&skipped.cause))
        });
        self.notes.iter().cloned().chain(skipped).collect()
    }

    /// Corrects the causes for a caller who may read only some branches. A script cannot tell a clone or a pull
    /// request that is hidden from one that is not there.
    #[doc(hidden)]
    pub fn attribute_to_grant(&mut self) {
        for skipped in &mut self.skipped {
            match skipped.cause.as_str() {
                "no_mirror" => skipped.cause = "not_granted".into(),
                "no_forge_data" => skipped.cause = "none_granted".into(),
                _ => {}
            }
        }
    }
}
