//! Repository history as a lakehouse: backport gaps and code history in SQL
