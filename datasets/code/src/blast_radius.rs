//! Counts what depends on each file, directly or through others.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// For each of `count` files, how many others have a chain of `uses` that leads to it.
pub fn dependents(count: usize, uses: &[(usize, usize)]) -> Vec<i64> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(count, uses.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(uses);
    // Files that use each other have the same dependents. A group comes after those that it uses.
    let (groups, mut group_of) = (kosaraju_scc(&graph), vec![0; count]);
    for (group, files) in groups.iter().enumerate() {
        files.iter().for_each(|file| group_of[file.index()] = group);
    }
    let mut edges: Vec<(usize, usize)> =
        uses.iter().map(|&(user, used)| (group_of[user], group_of[used])).collect();
    edges.sort_unstable_by(|a, b| b.cmp(a));
    edges.dedup();

    // A bit for each of 128 files at a time, so that memory stays linear.
    let mut totals = vec![0; groups.len()];
    for files in group_of.chunks(128) {
        let mut users = vec![0_u128; groups.len()];
        files.iter().enumerate().for_each(|(bit, &group)| users[group] |= 1 << bit);
        edges.iter().for_each(|&(user, used)| users[used] |= users[user]);
        totals.iter_mut().zip(users).for_each(|(total, users)| *total += i64::from(users.count_ones()));
    }
    group_of.into_iter().map(|group| totals[group] - 1).collect()
}

#[test]
fn chains_and_cycles_count_each_dependent_once() {
    assert_eq!(dependents(6, &[(0, 1), (1, 2), (2, 1), (2, 3), (0, 3), (4, 3)]), [0, 2, 2, 4, 0, 0]);
    let chain: Vec<_> = (0..299).map(|file| (file, file + 1)).collect();
    assert_eq!(dependents(300, &chain), (0..300).collect::<Vec<_>>());
}
