//! Runs seeded schedules of the real rules and the real page state machine, and checks the six promises.
//!
//! `editlock-simulation COUNT [FIRST]` runs that many seeds. `editlock-simulation --replay SEED` prints one.

mod app;
mod network;
mod oracle;
mod schedule;
mod tab;
mod time;
mod wizard;
mod world;

use std::{
    collections::BTreeMap,
    panic::catch_unwind,
    process::ExitCode,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

/// How often each kind of thing happened, to show that the schedules reach it.
type Tally = BTreeMap<String, u64>;

const FAILURES_SHOWN: usize = 10;

fn run_seeds(first: u64, count: u64) -> (Tally, Vec<u64>) {
    let next = AtomicU64::new(first);
    let work = || {
        let (mut tally, mut failed) = (Tally::new(), Vec::new());
        while failed.len() < FAILURES_SHOWN {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= first + count {
                break;
            }
            match catch_unwind(|| schedule::run(seed, false)) {
                Ok(counts) => add(&mut tally, counts),
                Err(_) => failed.push(seed),
            }
        }
        (tally, failed)
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let (mut tally, mut failed) = (Tally::new(), Vec::new());
        for worker in workers {
            let (seen, seeds) = worker.join().expect("a schedule's panic is caught");
            add(&mut tally, seen);
            failed.extend(seeds);
        }
        (tally, failed)
    })
}

fn add(total: &mut Tally, more: Tally) {
    for (name, count) in more {
        *total.entry(name).or_default() += count;
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let number = |at: usize| arguments.get(at).and_then(|text| text.parse::<u64>().ok());
    if let (Some("--replay"), Some(seed)) = (arguments.first().map(String::as_str), number(1)) {
        schedule::run(seed, true);
        return ExitCode::SUCCESS;
    }
    let Some(count) = number(0) else {
        eprintln!("usage: editlock-simulation COUNT [FIRST] | --replay SEED");
        return ExitCode::FAILURE;
    };
    let (tally, failed) = run_seeds(number(1).unwrap_or(0), count);
    for (name, count) in &tally {
        println!("{count:>12} {name}");
    }
    println!("{} passed, {} failed", tally.get("schedules").unwrap_or(&0), failed.len());
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    println!("Replay with --replay and one of {failed:?}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_promises_hold_in_schedules_that_reach_every_kind_of_event() {
        let (tally, failed) = run_seeds(0, 1_000);
        assert!(failed.is_empty(), "failing seeds: {failed:?}");
        let events = ["Expired", "HandedOver", "TakenOver", "Forced", "SessionEnded", "Forgotten"];
        let operations = [
            "Completed",
            "Compensate",
            "NeedsAttention",
            "Retried",
            "Compensated",
            "operations resumed",
            "open steps settled",
        ];
        let rest = [
            "restarts",
            "hibernations",
            "saves written",
            "saves refused",
            "answers replayed",
            "reloads kept",
        ];
        for name in [&events[..], &operations, &rest].concat() {
            assert!(tally.contains_key(name), "no schedule reached {name}");
        }
    }

    #[test]
    fn a_seed_replays() {
        assert_eq!(schedule::run(7, false), schedule::run(7, false));
        assert_ne!(schedule::run(7, false), schedule::run(8, false));
    }
}
