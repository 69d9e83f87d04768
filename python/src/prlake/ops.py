# Generated. Update it with `python3 python/generate.py <the prlake binary>`.
# ruff: noqa: E501
# fmt: off
"""A method for each op."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Literal, TypeVar

Reply = TypeVar("Reply")


class Ops(ABC, Generic[Reply]):
    """Each method gives what `call` gives: an `Answer`, or from `AsyncClient` a coroutine of one."""

    @abstractmethod
    def call(self, op: str, /, **arguments: object) -> Reply:
        """Run an op by its full name."""

    def backport_gaps(
        self,
        *,
        scope: Literal["wanted", "fixes", "all"] | None = None,
        since: str | None = None,
        days: int | None = None,
        branch: Sequence[str] | None = None,
        path: Sequence[str] | None = None,
        depth: Literal["symbol", "exact", "history"] | None = None,
        check: bool | None = None,
        fail_on: Sequence[Literal["gap", "pending", "unknown"]] | None = None,
        stored: bool | None = None,
        new: bool | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        wanted_only: bool | None = None,
        namespace: str | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> Reply:
        """Show which release branches lack which fixes.

        By default the report has two tiers: the wanted fixes on each maintained branch, then the unmarked fixes on the
        newest one, the likeliest to be backported first. In a fork, it also has the fixes of the upstream.

        Args:
            scope: `wanted`: security fixes, and changes marked for backport or already on an older branch. `fixes`:
                also unmarked fixes, on every branch. `all`: every change.
            since: Report only on the changes since this date, this tag, or each branch's `fork`.
            days: Report only on this many days before the newest change. The default is the setting `days`, and any
                older wanted fix that is still open.
            branch: Report on these branches or versions, whatever their policy.
            path: Report only on the changes that touch one of these files or folders.
            depth: How far the code is compared. The default is `history`.
            check: Fail, with exit code 1, if a wanted fix is `gap`, `pending` or `unknown` and not dismissed.
            fail_on: Like `check`, but fail only on these verdicts.
            stored: Read the latest stored report instead of making one.
            new: List only the rows whose verdict is new since the stored report before.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            wanted_only: If true, `scope` is `wanted`.
            namespace: `repo:branch`, or either alone.
            namespaces: Branches, each as `repo:branch`.
        """
        return self.call(
            "code.backport_gaps",
            scope=scope,
            since=since,
            days=days,
            branch=branch,
            path=path,
            depth=depth,
            check=check,
            fail_on=fail_on,
            stored=stored,
            new=new,
            repo=repo,
            all_repos=all_repos,
            wanted_only=wanted_only,
            namespace=namespace,
            namespaces=namespaces,
        )

    def backport_gap(
        self,
        *,
        pr: int | None = None,
        commit: str | None = None,
        issue: str | int | None = None,
        branch: Sequence[str] | None = None,
        depth: Literal["symbol", "exact", "history"] | None = None,
        upstream_pr: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        versions: Sequence[str] | None = None,
        exact: bool | None = None,
        history: bool | None = None,
        pr_number: int | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
        namespaces: Sequence[str] | None = None,
    ) -> Reply:
        """Show where one fix stands on each release branch, with the evidence hunk by hunk.

        Args:
            pr: The fix's pull request, or that of one of its backports.
            commit: The id of one of the fix's commits, or its first digits. In a change of several commits, the verdict
                is on that one alone.
            issue: The number or key of an issue that the fix closes.
            branch: Answer for these branches or versions. The default is those that are maintained.
            depth: How far the code is compared. The default is `history`.
            upstream_pr: In a fork, the fix's pull request in the upstream project.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            versions: The same as `branch`.
            exact: If true, `depth` is `exact`, and if false `symbol`.
            history: If true, `depth` is `history`, and if false `exact`.
            pr_number: The same as `pr`.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
            namespaces: Branches, each as `repo:branch`.
        """
        return self.call(
            "code.backport_gap",
            pr=pr,
            commit=commit,
            issue=issue,
            branch=branch,
            depth=depth,
            upstream_pr=upstream_pr,
            repo=repo,
            all_repos=all_repos,
            versions=versions,
            exact=exact,
            history=history,
            pr_number=pr_number,
            issue_number=issue_number,
            namespace=namespace,
            namespaces=namespaces,
        )

    def backport_plan(
        self,
        *,
        branch: str | None = None,
        pr: Sequence[int] | None = None,
        commit: Sequence[str] | None = None,
        upstream_pr: Sequence[int] | None = None,
        likelihood: float | None = None,
        since: str | None = None,
        max_prerequisites: int | None = None,
        script: bool | None = None,
        pull_request: bool | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        pr_number: int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Plan the cherry-picks that bring fixes to a branch, and write a script that does them.

        By default it plans the branch's wanted gaps. The picks are tried in sequence, in memory, so it needs the clone.
        A pick that conflicts is set aside with what depends on it. The first row of `summary` has the `script`, and the
        text of a `pull_request`.

        Args:
            branch: The branch or version to pick onto. It is required.
            pr: Plan these pull requests, in place of the wanted gaps.
            commit: Plan these commits. One commit of a change that has several is picked alone.
            upstream_pr: In a fork, plan these pull requests of the upstream.
            likelihood: Also plan the unmarked fixes that have at least this likelihood, from 0 to 1.
            since: Plan only the changes since this date, this tag, or the branch's `fork`. The default is that of
                `backport_gaps`.
            max_prerequisites: How many earlier changes a fix may bring with it, up to 10. The default is 3.
            script: Write only the shell script.
            pull_request: Write only the text of a pull request.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            pr_number: The same as `pr`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.backport_plan",
            branch=branch,
            pr=pr,
            commit=commit,
            upstream_pr=upstream_pr,
            likelihood=likelihood,
            since=since,
            max_prerequisites=max_prerequisites,
            script=script,
            pull_request=pull_request,
            repo=repo,
            all_repos=all_repos,
            pr_number=pr_number,
            namespace=namespace,
        )

    def release_notes(
        self,
        *,
        since: str | None = None,
        tag: str | None = None,
        branch: str | None = None,
        url: str | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Write the notes of a release: what it has that the one before lacks.

        Each backport is listed under its original's number, title and author. Security fixes come first, then other
        fixes, then the rest. A change that the release also reverts is left out, with its revert.

        Args:
            since: The tag of the release before. The default is the latest that this one contains.
            tag: The tag of the release. The default is the tip of `branch`.
            branch: The branch or version whose unreleased changes are listed. The default is the trunk.
            url: The repository's web address, for the links. The default is that of the clone's remote.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.release_notes",
            since=since,
            tag=tag,
            branch=branch,
            url=url,
            repo=repo,
            all_repos=all_repos,
            namespace=namespace,
        )

    def first_build(
        self,
        *,
        pr: int | None = None,
        commit: str | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        sha: str | None = None,
        pr_number: int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Find the first CI run, and the first release on each branch, that has a change or its backport.

        Args:
            pr: A merged pull request.
            commit: The id of a commit, or its first digits.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            sha: The same as `commit`.
            pr_number: The same as `pr`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.first_build",
            pr=pr,
            commit=commit,
            repo=repo,
            all_repos=all_repos,
            sha=sha,
            pr_number=pr_number,
            namespace=namespace,
        )

    def affected_releases(
        self,
        *,
        pr: int | None = None,
        commit: str | None = None,
        issue: str | int | None = None,
        advisory: str | None = None,
        osv: bool | None = None,
        url: str | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        pr_number: int | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Show which releases have the bug that a fix repairs, and which have the fix.

        There is a row for each release tag. Its `status` is `affected`, `fixed`, `not_affected` or `unknown`.

        Args:
            pr: The fix's pull request, or that of one of its backports.
            commit: The id of one of the fix's commits, or its first digits.
            issue: The number or key of an issue that the fix closes.
            advisory: The id of a security advisory. It is sought among those that were imported, and in messages and
                changelogs.
            osv: Write an OSV record in place of the table. In JSON, it is the `osv` of the first row of `summary`.
            url: The repository's URL in that record. The default is its address on GitHub, if that is known.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            pr_number: The same as `pr`.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.affected_releases",
            pr=pr,
            commit=commit,
            issue=issue,
            advisory=advisory,
            osv=osv,
            url=url,
            repo=repo,
            all_repos=all_repos,
            pr_number=pr_number,
            issue_number=issue_number,
            namespace=namespace,
        )

    def branches(
        self,
        *,
        repo: str | None = None,
        all_repos: bool | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Show each branch's release line, parent and policy, and why.

        It also lists the branches and tags that have recent work of their own and are not judged.

        Args:
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.branches",
            repo=repo,
            all_repos=all_repos,
            namespace=namespace,
        )

    def search(
        self,
        *,
        query: str | None = None,
        kind: Sequence[Literal["change", "issue", "pr", "comment"]] | None = None,
        all_words: bool | None = None,
        since: str | None = None,
        until: str | None = None,
        author: str | None = None,
        path: str | None = None,
        label: str | None = None,
        state: Literal["open", "closed", "merged"] | None = None,
        branch: str | None = None,
        bots: bool | None = None,
        limit: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Search changes, issues, pull requests and review comments by their words.

        Rare words count for more than common ones. Each hit has a snippet, a link, and the tracker records that it is,
        belongs to or closes.

        Args:
            query: The words to look for. A number or a key, such as `1234` or `CVE-2025-1234`, is matched whole.
            kind: What to search. The default is every kind.
            all_words: List only the hits that have every word.
            since: Only what was merged, opened or written from this date on.
            until: Only what was merged, opened or written before this date.
            author: Only what this person wrote: any part of a name, a login or an e-mail address.
            path: Only the changes, pull requests and comments on this file or folder.
            label: Only the hits with this label, on themselves or on their pull request.
            state: Only the hits in this state. A comment has that of its pull request.
            branch: Only the history of this branch or version, and the pull requests to it. The default is every
                branch.
            bots: Search the comments of bots too.
            limit: The most hits to list, or 0 for 200. The default is 10.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.search",
            query=query,
            kind=kind,
            all_words=all_words,
            since=since,
            until=until,
            author=author,
            path=path,
            label=label,
            state=state,
            branch=branch,
            bots=bots,
            limit=limit,
            repo=repo,
            all_repos=all_repos,
            namespace=namespace,
        )

    def history(
        self,
        *,
        path: str | None = None,
        symbol: str | None = None,
        pr: Sequence[int] | None = None,
        branch: str | None = None,
        limit: int | None = None,
        reviews_per_pr: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        name: str | None = None,
        symbol_id: str | None = None,
        pr_number: int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """List the changes that last touched a path or a symbol, across renames, or the given pull requests.

        Args:
            path: A file or folder, relative to the root of the repository.
            symbol: A function or type: its name, `Type.name`, or an id such as `src/pool.py::Pool.take`.
            pr: The numbers of merged pull requests.
            branch: The branch or version whose history to read. The default is the trunk.
            limit: The most changes to list for a path or symbol, or 0 for all. The default is 20.
            reviews_per_pr: The most review comments for each change. The default is 3.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            name: The same as `symbol`.
            symbol_id: The same as `symbol`.
            pr_number: The same as `pr`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.history",
            path=path,
            symbol=symbol,
            pr=pr,
            branch=branch,
            limit=limit,
            reviews_per_pr=reviews_per_pr,
            repo=repo,
            all_repos=all_repos,
            name=name,
            symbol_id=symbol_id,
            pr_number=pr_number,
            namespace=namespace,
        )

    def symbol_history(
        self,
        *,
        symbol: str | None = None,
        path: str | None = None,
        branch: str | None = None,
        limit: int | None = None,
        reviews_per_pr: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        name: str | None = None,
        symbol_id: str | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Follow one function back through time, across renames and moves.

        Args:
            symbol: The function or type: its name, `Type.name`, or an id such as `src/pool.py::Pool.take`.
            path: The file or folder that it is in, if several have the name.
            branch: The branch or version whose history to read. The default is the trunk.
            limit: The most changes to list. The default is all.
            reviews_per_pr: The most review comments for each change. The default is 3.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            name: The same as `symbol`.
            symbol_id: The same as `symbol`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.symbol_history",
            symbol=symbol,
            path=path,
            branch=branch,
            limit=limit,
            reviews_per_pr=reviews_per_pr,
            repo=repo,
            all_repos=all_repos,
            name=name,
            symbol_id=symbol_id,
            namespace=namespace,
        )

    def blame_range(
        self,
        *,
        path: str | None = None,
        lines: str | int | None = None,
        base: str | None = None,
        head: str | None = None,
        stage: Literal["last_touched", "introduced"] | None = None,
        mentions: str | Sequence[str] | None = None,
        limit: int | None = None,
        reviews_per_pr: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        from_version: str | None = None,
        to_version: str | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Find the changes that wrote a range of lines, within a window of versions.

        Blame ignores whitespace and follows moved lines. The other changes in the window that touched the file are
        listed too.

        Args:
            path: The file, relative to the root of the repository.
            lines: A line, or up to 400 of them as `10-40`, numbered as at the head.
            base: The version, tag, branch or commit after which the window starts. The default is the beginning.
            head: The version, tag, branch or commit at which it ends. The default is the trunk.
            stage: The order of the answer. The default is `introduced`.
            mentions: Words that rank a change higher if its issue has them all.
            limit: The most changes to list beside those that blame names, or 0 for all. The default is 10.
            reviews_per_pr: The most review comments for each change. The default is 3.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            from_version: The same as `base`.
            to_version: The same as `head`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.blame_range",
            path=path,
            lines=lines,
            base=base,
            head=head,
            stage=stage,
            mentions=mentions,
            limit=limit,
            reviews_per_pr=reviews_per_pr,
            repo=repo,
            all_repos=all_repos,
            from_version=from_version,
            to_version=to_version,
            namespace=namespace,
        )

    def context_pack(
        self,
        *,
        task: str | None = None,
        body: str | None = None,
        issue: str | int | None = None,
        pr: int | None = None,
        branch: str | None = None,
        max_tokens: int | None = None,
        sections: Sequence[Literal["code", "calls", "tests", "changes", "conventions", "decisions", "qa"]] | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        pr_number: int | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Name the ranges of code to read for a task, as Markdown for a brief.

        If nothing in the task leads to code, the answer is empty.

        Args:
            task: The task in a line: a title, a path or a name.
            body: Its whole text, such as a bug report. If there is no other title, its first line is the title.
            issue: The number or key of an issue that is the task.
            pr: A pull request that is the task.
            branch: The branch or version whose code to read. The default is the trunk.
            max_tokens: The most tokens of Markdown. The default is the setting `pack_tokens`.
            sections: What to add to the ranges. The default is everything, and `code` is nothing.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            pr_number: The same as `pr`.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.context_pack",
            task=task,
            body=body,
            issue=issue,
            pr=pr,
            branch=branch,
            max_tokens=max_tokens,
            sections=sections,
            repo=repo,
            all_repos=all_repos,
            pr_number=pr_number,
            issue_number=issue_number,
            namespace=namespace,
        )

    def review_brief(
        self,
        *,
        pr: int | None = None,
        commit: str | None = None,
        diff: str | None = None,
        tier: Literal["minimal", "standard", "full"] | None = None,
        max_tokens: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        pr_number: int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Brief a reviewer on a change: its files, functions, callers, tests and the decisions that bear on it.

        Args:
            pr: A merged or open pull request.
            commit: A commit of the change, or an unmerged branch or commit of the clone.
            diff: A unified diff.
            tier: The token budget: 400, 1,500 or 6,000. The larger two add the rationale. The default is `standard`.
            max_tokens: A token budget in place of the tier's. The rationale has a separate budget.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            pr_number: The same as `pr`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.review_brief",
            pr=pr,
            commit=commit,
            diff=diff,
            tier=tier,
            max_tokens=max_tokens,
            repo=repo,
            all_repos=all_repos,
            pr_number=pr_number,
            namespace=namespace,
        )

    def conventions(
        self,
        *,
        pr: int | None = None,
        commit: str | None = None,
        path: Sequence[str] | None = None,
        diff: str | None = None,
        title: str | None = None,
        rules: Sequence[Literal["co_change", "tests", "changelog", "generated", "title", "reviews"]] | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        head_sha: str | None = None,
        files: Sequence[str] | None = None,
        pr_number: int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """List the repository's conventions that apply to one change, each with its evidence in the history.

        Args:
            pr: A merged or open pull request.
            commit: A commit of the change, or an unmerged branch or commit of the clone, such as `HEAD`.
            path: The files that the change touches.
            diff: A unified diff of up to 16 MiB.
            title: The change's title, if it has none yet.
            rules: The kinds of convention to list. The default is all.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            head_sha: The same as `commit`.
            files: The same as `path`.
            pr_number: The same as `pr`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.conventions",
            pr=pr,
            commit=commit,
            path=path,
            diff=diff,
            title=title,
            rules=rules,
            repo=repo,
            all_repos=all_repos,
            head_sha=head_sha,
            files=files,
            pr_number=pr_number,
            namespace=namespace,
        )

    def pr_check(
        self,
        *,
        title: str | None = None,
        path: Sequence[str] | None = None,
        symbol: Sequence[str] | None = None,
        issue: Sequence[str | int] | None = None,
        diff: str | None = None,
        commit: str | None = None,
        pr: int | None = None,
        branch: str | None = None,
        limit: int | None = None,
        fail_on: Literal["duplicate_of", "related"] | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        paths: Sequence[str] | None = None,
        symbols: Sequence[str] | None = None,
        issues: Sequence[str | int] | None = None,
        pr_number: int | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Ask whether a pull request like this one exists already.

        The draft is a title, paths, symbols and issues; or a diff; or a branch of the clone, and on the command line by
        default the current one. It is compared with open, lately closed and merged pull requests. The verdict is
        `duplicate_of`, `related` or `none`, and the nearest are listed under each.

        Args:
            title: The draft's title.
            path: The files that it touches.
            symbol: The functions and types that it touches.
            issue: The numbers or keys of the issues that it closes.
            diff: Its unified diff, of up to 16 MiB.
            commit: A branch or commit of the clone that is the draft, such as `HEAD`.
            pr: The pull request that is the draft. It is never its own duplicate.
            branch: The branch or version that the draft targets. The default is that of `pr`, else the trunk.
            limit: The most items to list, or 0 for 200. The default is 5.
            fail_on: Fail, with exit code 1, on this verdict or a stronger one.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            paths: The same as `path`.
            symbols: The same as `symbol`.
            issues: The same as `issue`.
            pr_number: The same as `pr`.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.pr_check",
            title=title,
            path=path,
            symbol=symbol,
            issue=issue,
            diff=diff,
            commit=commit,
            pr=pr,
            branch=branch,
            limit=limit,
            fail_on=fail_on,
            repo=repo,
            all_repos=all_repos,
            paths=paths,
            symbols=symbols,
            issues=issues,
            pr_number=pr_number,
            issue_number=issue_number,
            namespace=namespace,
        )

    def duplicate_check(
        self,
        *,
        title: str | None = None,
        body: str | None = None,
        issue: str | int | None = None,
        limit: int | None = None,
        fail_on: Literal["duplicate_of", "related"] | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Ask whether an issue like this one exists already.

        The verdict is `duplicate_of`, `related` or `none`. Unless it is a duplicate, `related_prs` has the pull
        requests that may already address it.

        Args:
            title: The draft's title.
            body: Its text. If there is no other title, its first line is the title.
            issue: The number or key of the issue that is the draft. It is never its own duplicate.
            limit: The most items to list, or 0 for 200. The default is 5.
            fail_on: Fail, with exit code 1, on this verdict or a stronger one.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "tracker.duplicate_check",
            title=title,
            body=body,
            issue=issue,
            limit=limit,
            fail_on=fail_on,
            repo=repo,
            all_repos=all_repos,
            issue_number=issue_number,
            namespace=namespace,
        )

    def bisect_candidates(
        self,
        *,
        text: str | None = None,
        frame: Sequence[str] | None = None,
        symbol: Sequence[str] | None = None,
        path: Sequence[str] | None = None,
        pattern: Sequence[str] | None = None,
        issue: str | int | None = None,
        component: Sequence[str] | None = None,
        fix_pr: int | None = None,
        fix_commit: str | None = None,
        good_version: str | None = None,
        bad_version: str | None = None,
        after: str | None = None,
        before: str | None = None,
        bad_sha: str | None = None,
        wideners: Sequence[Literal["none", "identifiers", "component", "fix"]] | None = None,
        rerank: bool | None = None,
        no_marks: bool | None = None,
        limit: int | None = None,
        repo: str | None = None,
        all_repos: bool | None = None,
        paths: Sequence[str] | None = None,
        symbols: Sequence[str] | None = None,
        patterns: Sequence[str] | None = None,
        marks: bool | None = None,
        pr_number: int | None = None,
        issue_number: str | int | None = None,
        namespace: str | None = None,
    ) -> Reply:
        """Rank the changes to look at first for a reported bug.

        It builds nothing and proves nothing: a score is a rank, not a probability. The window is that of the versions,
        else of the issue, else of the dates, else the last 90 days. The evidence is any of text, frames, symbols,
        paths, patterns, an issue and a fix.

        Args:
            text: The report, with any stack trace. Its first line is its title.
            frame: Lines of a stack trace.
            symbol: Functions or types that show the bug.
            path: Files or folders that show the bug.
            pattern: Up to 20 regular expressions for a line that the cause added or removed.
            issue: The number or key of the issue that reports the bug.
            component: The part of the product, if the issue names none.
            fix_pr: The pull request that fixes the bug. Its lines are traced to the changes that wrote them.
            fix_commit: A merged commit that fixes the bug, traced in the same way.
            good_version: A version, tag, branch or commit without the bug.
            bad_version: A version, tag, branch or commit with the bug. The default is the trunk.
            after: With no good version, the window starts here.
            before: With no bad version, the window ends before this.
            bad_sha: With no bad version, the window ends with this commit.
            wideners: The ways to narrow the candidates. The default is all of them, if no frame leads to code.
            rerank: Add older candidates and ask the language model, even if the best candidate leads clearly.
            no_marks: Leave out the marks, such as `revert` and `whitespace_only`.
            limit: The most candidates to list, or 0 for 200. The default is 10.
            repo: The repository's name, if the lake has several.
            all_repos: Answer for every repository.
            paths: The same as `path`.
            symbols: The same as `symbol`.
            patterns: The same as `pattern`.
            marks: The opposite of `no_marks`.
            pr_number: The same as `fix_pr`.
            issue_number: The same as `issue`.
            namespace: `repo:branch`, or either alone.
        """
        return self.call(
            "code.bisect_candidates",
            text=text,
            frame=frame,
            symbol=symbol,
            path=path,
            pattern=pattern,
            issue=issue,
            component=component,
            fix_pr=fix_pr,
            fix_commit=fix_commit,
            good_version=good_version,
            bad_version=bad_version,
            after=after,
            before=before,
            bad_sha=bad_sha,
            wideners=wideners,
            rerank=rerank,
            no_marks=no_marks,
            limit=limit,
            repo=repo,
            all_repos=all_repos,
            paths=paths,
            symbols=symbols,
            patterns=patterns,
            marks=marks,
            pr_number=pr_number,
            issue_number=issue_number,
            namespace=namespace,
        )
