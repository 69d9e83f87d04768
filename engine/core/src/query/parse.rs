//! Parses SQL that is small enough to plan.

use datafusion::sql::parser::{self, DFParser};
use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use prlake_error::{Error, Result};

use super::SqlSession;

const LONGEST_SQL: usize = 1 << 20;
/// A chain such as `1 + 1 + ...` nests as deep as it is long, and planning recurses over it.
const MAX_OPERATORS: usize = 2000;

/// One parsed statement.
#[derive(Debug, Clone)]
pub struct Statement(#[doc(hidden)] pub parser::Statement);

impl Statement {
    /// The statement, or the one that it explains.
    #[doc(hidden)]
    pub fn innermost(&mut self) -> Option<&mut ast::Statement> {
        innermost(&mut self.0)
    }
}

pub(super) fn innermost(statement: &mut parser::Statement) -> Option<&mut ast::Statement> {
    match statement {
        parser::Statement::Statement(inner) => Some(inner),
        parser::Statement::Explain(explain) => innermost(&mut explain.statement),
        _ => None,
    }
}

impl SqlSession {
    /// Splits text of up to 1 MiB into its statements, each of up to 2,000 keywords and operators.
    pub fn parse(sql: &str) -> Result<Vec<Statement>> {
        Self::check_size(sql)?;
        Ok(DFParser::parse_sql(sql)?.into_iter().map(Statement).collect())
    }

    /// Refuses text that is too long or too deeply nested to plan.
    #[doc(hidden)]
    pub fn check_size(sql: &str) -> Result<()> {
        if sql.len() > LONGEST_SQL {
            return Err(Error::Argument("the SQL is longer than 1 MiB; split it".into()));
        }
        let tokens = Tokenizer::new(&GenericDialect, sql).tokenize().unwrap_or_default();
        let operators = |statement: &[Token]| statement.iter().filter(|token| is_operator(token)).count();
        if tokens
            .split(|token| *token == Token::SemiColon)
            .any(|statement| operators(statement) > MAX_OPERATORS)
        {
            return Err(Error::Argument(
                "a statement has over 2,000 keywords and operators; use an IN list or temporary tables"
                    .into(),
            ));
        }
        Ok(())
    }
}

fn is_operator(token: &Token) -> bool {
    match token {
        Token::Word(word) => {
            ![Keyword::NoKeyword, Keyword::NULL, Keyword::TRUE, Keyword::FALSE].contains(&word.keyword)
        }
        Token::Whitespace(_) | Token::Number(..) | Token::SingleQuotedString(_) => false,
        other => ![Token::Comma, Token::LParen, Token::RParen].contains(other),
    }
}
