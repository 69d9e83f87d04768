//! Runs an op on each repository that a question is about.

use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};
use prlake_answer::Answer;
use prlake_datasets::lake::{RepoState, Snapshot};
use prlake_error::{Error, Result};
use prlake_ops::{Entry, Op, Outputs, Plan, Target, without_unreadable};
use prlake_script::{Refusals, Role, StagePlan, StageResult, script_text};
use serde_json::{Map, Value};

use crate::{Engine, Repos};

/// How many repositories an op has waiting or running on a cluster.
const JOBS_AT_ONCE: usize = 256;
/// And how many in this process. One script leaves cores idle while its stages wait for each other, or for a bucket.
const REPOS_AT_ONCE: usize = 3;

/// How an op answers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Explanation {
    /// Its script, with the shared steps filled in.
    pub sql: String,
    /// The plan of each stage.
    pub stages: Vec<StagePlan>,
}

/// Why an op is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// For its answer.
    Answer,
    /// For its answer, and the plans of its stages.
    AnswerAndPlans,
    /// For its plans or its columns. A refusal is ignored.
    Describe,
}

/// An op that has run on one repository.
pub(crate) struct Run {
    repo: String,
    sql: String,
    plan: Plan,
    outputs: Outputs,
    is_narrowed: bool,
}

impl Run {
    pub fn plans(&self, with_metrics: bool) -> Vec<StagePlan> {
        self.outputs.0.iter().map(|stage| stage.explain(with_metrics)).collect()
    }

    pub fn answer(&self, snapshot: u64) -> Result<Answer> {
        let mut part = self.outputs.part(&self.repo, &self.plan.skipped)?;
        (self.plan.add_extras)(&self.outputs, &mut part)?;
        if self.is_narrowed {
            part.attribute_to_grant();
        }
        let items = self.outputs.batch_after(Role::Rows, "repo", self.repo.clone())?;
        Ok(Answer::of_op(items, part, snapshot, self.plan.layout))
    }
}

impl Engine {
    /// Runs an op.
    pub async fn run(&self, op: &dyn Op, repos: Repos) -> Result<Answer> {
        op.check()?;
        let snapshot = self.snapshot_for(&repos).await?;
        let runs = self.run_on_each(op, &snapshot, &repos, Purpose::Answer).await?;
        Answer::joined(runs.iter().map(|run| run.answer(snapshot.number)).collect::<Result<_>>()?)
    }

    /// Runs an op for what it leaves in a server's caches. One that has functions of its own is not run, since they may
    /// call a paid API.
    #[doc(hidden)]
    pub async fn warm(&self, op: &dyn Op, repos: Repos) -> Result<()> {
        let snapshot = self.snapshot_for(&repos).await?;
        let (repo, state) = self.select(&snapshot, &repos)?[0];
        let target = self.target(repo, state, &repos)?;
        if op.plan(&target)?.inputs.functions.is_empty() {
            self.run_once(op, &target, Purpose::Answer).await?;
        }
        Ok(())
    }

    /// Runs an op from its arguments, as a surface receives them.
    pub async fn answer(
        &self,
        op: &Entry,
        mut arguments: Map<String, Value>,
        repos: Repos,
    ) -> Result<Answer> {
        let repos = self.resolve_namespaces(op, &mut arguments, repos).await?;
        self.run(op.with_arguments(arguments)?.as_ref(), repos).await
    }

    /// Runs an op on one repository to show its plans, with each operator's rows and time if
    /// `with_metrics`. It stores nothing, and works on an empty lake.
    pub async fn explain(&self, op: &dyn Op, repos: Repos, with_metrics: bool) -> Result<Explanation> {
        let (snapshot, empty) = (self.snapshot_for(&repos).await?, RepoState::default());
        let (repo, state) =
            if snapshot.repos.is_empty() { ("", &empty) } else { self.select(&snapshot, &repos)?[0] };
        let run = self.run_once(op, &self.target(repo, state, &repos)?, Purpose::Describe).await?;
        Ok(Explanation { stages: run.plans(with_metrics), sql: run.sql })
    }

    /// Runs an op on each repository, and stores what it asks to.
    pub(crate) async fn run_on_each(
        &self,
        op: &dyn Op,
        snapshot: &Snapshot,
        repos: &Repos,
        purpose: Purpose,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for (repo, state) in self.select(snapshot, repos)? {
            runs.push(async move {
                self.run_despite_damage(op, &self.target(repo, state, repos)?, purpose).await
            });
        }
        let mut ended =
            stream::iter(runs).buffered(if self.has_cluster() { JOBS_AT_ONCE } else { REPOS_AT_ONCE });
        let mut done = Vec::new();
        while let Some(run) = ended.try_next().await? {
            if let Some(store) = &run.plan.store {
                self.write(run.repo.clone(), store(&run.outputs)?).await?;
            }
            done.push(run);
        }
        Ok(done)
    }

    /// If the tables of GitHub or a tracker are damaged, answers from git alone and says so.
    async fn run_despite_damage(&self, op: &dyn Op, target: &Target<'_>, purpose: Purpose) -> Result<Run> {
        let outcome = self.run_once(op, target, purpose).await;
        if !outcome.as_ref().is_err_and(Error::is_damaged_file) {
            return outcome;
        }
        let (state, left_out) = without_unreadable(self.lake(), target).await;
        if left_out.is_empty() {
            return outcome;
        }
        let mut run = self.run_once(op, &Target { state: &state, ..target.clone() }, purpose).await?;
        // The damaged records may be what would fail a gate, so such an answer neither passes nor is stored.
        if run.plan.store.is_some() || run.outputs.part(&run.repo, &[])?.ends_in("pass") {
            return outcome;
        }
        run.plan.skipped.extend(left_out);
        Ok(run)
    }

    #[tracing::instrument(name = "op", skip_all, fields(repo = target.repo))]
    pub(crate) async fn run_once(&self, op: &dyn Op, target: &Target<'_>, purpose: Purpose) -> Result<Run> {
        let (mut plan, began) = (op.plan(target)?, Instant::now());
        if plan.store.is_some() {
            self.refuse_writing()?;
        }
        plan.inputs.is_explained = purpose != Purpose::Answer;
        // Boxed, so that a caller's future stays within the compiler's limit on nesting.
        let answered = Box::pin(self.run_first_able(&plan, target, purpose)).await;
        let (script, sql, stages) = answered.map_err(|mut error| {
            if let (Error::NotFound(refusal) | Error::Argument(refusal), true) =
                (&mut error, target.is_one_of_all)
            {
                *refusal = format!("{}: {refusal}", target.repo);
            }
            error
        })?;
        tracing::info!(script, time = ?began.elapsed(), "ran an op");
        let (repo, is_narrowed) = (target.repo.to_owned(), target.is_narrowed);
        Ok(Run { repo, sql, plan, outputs: Outputs(stages), is_narrowed })
    }

    /// Runs the first of a plan's scripts that can answer, and returns its path, its text and its stages.
    async fn run_first_able(
        &self,
        plan: &Plan,
        target: &Target<'_>,
        purpose: Purpose,
    ) -> Result<(&'static str, String, Vec<StageResult>)> {
        for script in plan.usable_ledger_scripts(target, self.sql_folder.as_deref())? {
            match self.run_script(script, plan, target, purpose).await {
                Ok((_, stages)) if stages.iter().any(StageResult::is_miss) => {
                    tracing::debug!(script, "the ledger lacks what this script reads");
                }
                // If the damaged file is not the ledger's, the last script meets it too.
                Err(error) if error.is_damaged_file() => break,
                answered => return answered.map(|(sql, stages)| (script, sql, stages)),
            }
        }
        let (sql, stages) = self.run_script(plan.script, plan, target, purpose).await?;
        Ok((plan.script, sql, stages))
    }

    async fn run_script(
        &self,
        script: &str,
        plan: &Plan,
        target: &Target<'_>,
        purpose: Purpose,
    ) -> Result<(String, Vec<StageResult>)> {
        let (sql, repo) = (script_text(script, self.sql_folder.as_deref())?, (target.repo, target.state));
        // An op with its own functions runs locally: they hold a model or a token, which cannot be sent.
        #[cfg(feature = "cluster")]
        if let Some(cluster) =
            self.cluster().filter(|_| purpose == Purpose::Answer && plan.inputs.functions.is_empty())
        {
            return cluster.run(self.lake(), repo, &sql, &plan.inputs).await.map(|stages| (sql, stages));
        }
        let refusals = if purpose == Purpose::Describe { Refusals::Ignore } else { Refusals::Raise };
        self.runner.run(repo, &sql, &plan.inputs, refusals).await.map(|stages| (sql, stages))
    }

    pub(crate) fn target<'a>(
        &'a self,
        repo: &'a str,
        state: &'a RepoState,
        repos: &Repos,
    ) -> Result<Target<'a>> {
        Ok(Target {
            repo,
            state,
            settings: self.sources.settings_of(repo, state)?,
            dismissals: self.sources.dismissals_of(repo, state)?,
            sources: &self.sources,
            is_one_of_all: *repos == Repos::All,
            is_narrowed: self.runner.hides_branches_of(repo),
        })
    }
}
