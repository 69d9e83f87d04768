//! Gives each person one name and address, as the repository's `.mailmap` says.

use gix::ObjectId;
use gix::actor::SignatureRef;
use prlake_text::decode;

use super::content::root_file;

#[derive(Default)]
pub(crate) struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    /// That of a commit's tree. As in git, a line that cannot be read is ignored.
    pub fn at(repo: &gix::Repository, commit: ObjectId) -> Self {
        Self(gix::mailmap::Snapshot::from_bytes(
            root_file(repo, commit, ".mailmap").unwrap_or_default().as_bytes(),
        ))
    }

    /// Replaces a name and an address. It returns the old address, if that changed.
    pub fn apply(&self, name: &mut String, email: &mut String) -> Option<String> {
        let found = self.0.try_resolve_ref(SignatureRef {
            name: name.as_str().into(),
            email: email.as_str().into(),
            time: "",
        })?;
        let (new_name, new_email) =
            (found.name.map(|name| decode::text(name)), found.email.map(|email| decode::text(email)));
        *name = new_name.unwrap_or_else(|| name.clone());
        new_email.filter(|new| new != email).map(|new| std::mem::replace(email, new))
    }
}
