//! Gives each person one name and address, as the repository's `.mailmap` says.

use gix::ObjectId;
use gix::actor::SignatureRef;

use super::Content;

#[derive(Default)]
pub(crate) struct Mailmap(gix::mailmap::Snapshot);

impl Mailmap {
    /// That of a commit's tree. As in git, a line that cannot be read is ignored.
    pub fn at(repo: &gix::Repository, commit: ObjectId) -> Self {
        let read = || {
            let entry = repo.find_commit(commit).ok()?.tree().ok()?.lookup_entry([".mailmap"]).ok()??;
            let bytes = entry.object().ok()?.detach().data;
            Some(Self(gix::mailmap::Snapshot::from_bytes(encoding_rs::UTF_8.decode(&bytes).0.as_bytes())))
        };
        read().unwrap_or_default()
    }

    /// Replaces a name and an address. It returns the old address, if that changed.
    pub fn apply(&self, name: &mut String, email: &mut String) -> Option<String> {
        let found = self.0.try_resolve_ref(SignatureRef {
            name: name.as_str().into(),
            email: email.as_str().into(),
            time: "",
        })?;
        let (new_name, new_email) =
            (found.name.map(|name| Content::decode(name)), found.email.map(|email| Content::decode(email)));
        *name = new_name.unwrap_or_else(|| name.clone());
        new_email.filter(|new| new != email).map(|new| std::mem::replace(email, new))
    }
}
