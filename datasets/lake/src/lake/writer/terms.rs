//! Writes the files of terms that a commit lacks.

use rayon::prelude::*;
use tracing::warn;

use super::Writer;
use crate::lake::DataFile;
use crate::lake::terms::{DERIVATIONS, file_name};
use crate::{Error, Result};

impl Writer {
    pub(super) fn derive_terms(&mut self) -> Result<()> {
        let sources: Vec<_> = self.state.term_sources().collect();
        let files = sources.into_par_iter().with_max_len(1).map(|(derivation, source)| {
            if let Some(known) = self.state.terms_of(derivation, source) {
                return Ok(Some((derivation.terms, known.clone())));
            }
            let batch = match self.read(source, derivation.columns) {
                // A damaged file must not fail this write, which may be repairing another file.
                Err(Error::LakeRead { file, cause }) => {
                    warn!(file, cause, "skipping the terms of a damaged file");
                    return Ok(None);
                }
                batch => batch?,
            };
            let file = self.put(derivation.terms, &source.partition, &[(derivation.rows)(&batch)?])?;
            Ok(Some((derivation.terms, DataFile { digest: file_name(source).map(str::to_owned), ..file })))
        });
        let files: Vec<_> = files.collect::<Result<_>>()?;
        for derivation in &DERIVATIONS {
            self.state.tables.remove(derivation.terms.name);
        }
        for (table, file) in files.into_iter().flatten() {
            self.files_mut(table).push(file);
        }
        Ok(())
    }
}
