//! Admits only statements that read the lake, and whose plans are small enough to make.

use std::collections::HashMap;
use std::ops::ControlFlow;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, ObjectName, Query, Visit, Visitor};

use crate::{Code, Fault, Served};

/// A CTE is planned again for each use, so 40 that each read the last twice would never be planned.
const MAX_READS: usize = 1000;

fn only_reads() -> Fault {
    let message = "a server only reads the lake; send a query, EXPLAIN, DESCRIBE or SHOW TABLES";
    Code::Forbidden.because(message).with_sqlstate("25006")
}

pub(super) fn check_statement(statement: &Statement) -> Served<()> {
    match statement {
        Statement::Explain(explain) => check_statement(&explain.statement),
        Statement::Statement(inner) => match inner.visit(&mut Inspector::default()) {
            ControlFlow::Break(fault) => Err(fault),
            ControlFlow::Continue(()) => Ok(()),
        },
        _ => Err(only_reads()),
    }
}

pub(super) fn check_plan(plan: &LogicalPlan) -> Served<()> {
    let mut reads_settings = false;
    plan.apply_with_subqueries(|node| {
        reads_settings |= matches!(node, LogicalPlan::TableScan(scan) if scan.table_name.table().eq_ignore_ascii_case("df_settings"));
        Ok(TreeNodeRecursion::Continue)
    })?;
    if reads_settings {
        return Err(Code::Forbidden.because("a server does not show its settings; query the lake's tables"));
    }
    Ok(())
}

#[derive(Default)]
struct Inspector {
    /// The reads so far of each query that is being visited.
    open: Vec<usize>,
    /// The name of each CTE, by the address of its query.
    names: HashMap<*const Query, String>,
    reads_of_cte: HashMap<String, usize>,
}

impl Inspector {
    fn count(&mut self, more: usize) -> ControlFlow<Fault> {
        let Some(reads) = self.open.last_mut() else { return ControlFlow::Continue(()) };
        *reads += more;
        if *reads > MAX_READS {
            let message = "the query reads tables over 1,000 times, counting a CTE at each use; simplify it";
            return ControlFlow::Break(Code::TooLarge.because(message));
        }
        ControlFlow::Continue(())
    }
}

impl Visitor for Inspector {
    type Break = Fault;

    fn pre_visit_statement(&mut self, statement: &ast::Statement) -> ControlFlow<Fault> {
        match statement {
            ast::Statement::Query(_)
            | ast::Statement::ExplainTable { .. }
            | ast::Statement::ShowTables { .. }
            | ast::Statement::ShowColumns { .. }
            | ast::Statement::ShowFunctions { .. } => ControlFlow::Continue(()),
            ast::Statement::Explain { describe_alias, .. }
                if *describe_alias != ast::DescribeAlias::Explain =>
            {
                ControlFlow::Continue(())
            }
            _ => ControlFlow::Break(only_reads()),
        }
    }

    fn pre_visit_select(&mut self, select: &ast::Select) -> ControlFlow<Fault> {
        if select.into.is_some() { ControlFlow::Break(only_reads()) } else { ControlFlow::Continue(()) }
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<Fault> {
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.names.insert(&raw const *cte.query, cte.alias.name.value.to_lowercase());
        }
        self.open.push(0);
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> ControlFlow<Fault> {
        let name = relation.0.last().and_then(|part| part.as_ident()).map(|name| name.value.to_lowercase());
        self.count(name.and_then(|name| self.reads_of_cte.get(&name).copied()).unwrap_or(1))
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<Fault> {
        let reads = self.open.pop().unwrap_or_default().max(1);
        let Some(name) = self.names.remove(&std::ptr::from_ref(query)) else { return self.count(reads) };
        let known = self.reads_of_cte.entry(name).or_default();
        *known = reads.max(*known);
        ControlFlow::Continue(())
    }
}
