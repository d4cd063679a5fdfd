//! The alarm: when it is set, and what it reads and writes.

use super::support::*;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("r{number:03}")).collect()
}

fn watch_all(w: &mut World) -> Tab {
    let list = w.list(&cat());
    w.send(list, Body::WatchAll, false);
    list
}

/// A page that holds its own record.
fn editor(w: &mut World, resource: &str) -> Tab {
    let tab = w.poller(&ann());
    w[tab].page.resource = resource.into();
    w.connect(tab).unwrap();
    w.act(tab, ACQUIRE);
    tab
}

#[test]
fn looking_at_an_empty_space_sets_no_alarm_and_writes_nothing() {
    let mut w = World::new();
    watch_all(&mut w);
    w.open(&ann(), Act::Look);
    w.info();
    w.service.ring(w.now);
    assert_eq!((w.service.memory.rows_written, w.alarm_in()), (0, None));
}

#[test]
fn a_lock_that_nobody_watches_is_cleared_on_a_later_full_hour() {
    let takers: [fn(&mut World); 2] = [|w| drop(w.lock(&ann())), |w| _ = w.open(&ann(), ACQUIRE)];
    for take in takers {
        let mut w = World::with_webhook(&["lock.forced"]);
        let list = w.list(&cat());
        w.send(list, Body::Watch { resources: vec!["other".into()], replace: false }, false);
        take(&mut w);
        assert_eq!(w.alarm_in(), Some(2 * HOUR));
        assert_eq!(w.pass(2 * HOUR), 1);
        assert_eq!(w.keys("record/"), NOTHING);
    }
}

#[test]
fn a_lock_that_somebody_awaits_gets_an_alarm_at_its_end() {
    let watchers: [fn(&mut World, &str); 4] = [
        |w, _| _ = w.wait(&bob()),
        |w, _| _ = w.open(&bob(), Act::Look),
        |w, token| drop(w.with_token(&ann(), "operations/start", token).unwrap()),
        |w, _| {
            let list = w.list(&bob());
            w.send(list, Body::Watch { resources: vec![DOC.into()], replace: false }, false);
        },
    ];
    for watch in watchers {
        let mut w = World::new();
        let token = w.lock_with(&ann(), json!({"ttl_ms": 5_000}));
        watch(&mut w, &token);
        assert_eq!(w.alarm_in(), Some(5_000));
    }
    for event in ["lock.expired", "lock.released"] {
        let mut w = World::with_webhook(&[event]);
        w.lock(&ann());
        assert_eq!(w.alarm_in(), Some(TTL));
    }
}

#[test]
fn the_alarm_is_written_only_when_it_must_come_sooner_and_close_deadlines_share_it() {
    let mut w = World::new();
    watch_all(&mut w);
    w.lock_with(&ann(), json!({"resource": "a", "ttl_ms": 5_001}));
    assert_eq!(w.alarm_in(), Some(5_050));
    w.service.hibernate();
    let mut written =
        |name, ttl_ms| w.cost(|w| w.lock_with(&ann(), json!({"resource": name, "ttl_ms": ttl_ms}))).1;
    assert_eq!([written("b", 9_000), written("c", 5_010), written("d", 5_000)], [5, 5, 6]);
    assert_eq!(w.pass(9_000), 3);
    assert_eq!(w.keys("record/"), NOTHING);
}

#[test]
fn renewing_moves_a_lock_in_the_index_only_once_its_entry_has_passed() {
    let mut w = World::new();
    let token = w.lock(&ann());
    let mut written = |pause| {
        w.skip(pause);
        w.cost(|w| w.with_token(&ann(), "renew", &token).unwrap()).1
    };
    assert_eq!([written(0), written(TTL - 1), written(1), written(1)], [0, 1, 3, 1]);
}

#[test]
fn steady_editors_under_a_live_list_cost_only_alarms() {
    let mut w = World::new();
    watch_all(&mut w);
    let tabs: Vec<Tab> = names(5).iter().map(|name| editor(&mut w, name)).collect();
    let rows = w.service.memory.rows.clone();
    w.pass_pinging(&tabs, TTL / 2, 2);
    let (_, alarms) = w.cost(|w| w.pass_pinging(&tabs, 20 * SECOND, 30));
    assert!(alarms <= 15, "{alarms}");
    assert_eq!(w.service.memory.rows, rows);
    w.pass(TTL - 1);
    assert_eq!(w.keys("record/").len(), 5);
    w.pass(1);
    assert_eq!(w.keys("record/"), NOTHING);
}

#[test]
fn an_alarm_for_one_record_does_not_read_the_live_locks_that_were_swept() {
    let rows_read = |editors| {
        let mut w = World::new();
        let tabs: Vec<Tab> = names(editors).iter().map(|name| editor(&mut w, name)).collect();
        w.pass_pinging(&tabs, TTL / 2, 3);
        w.service.ring(w.now);
        w.lock_with(&bob(), json!({"ttl_ms": SECOND}));
        w.open(&cat(), ACQUIRE);
        let (read, _) = w.cost(|w| w.pass(SECOND));
        assert_eq!(w.events().pop().unwrap(), "lock.acquired cat");
        read
    };
    assert_eq!(rows_read(1), rows_read(6));
}

#[test]
fn a_lock_that_an_earlier_alarm_will_find_is_not_checked_for_watchers() {
    let lookups = |ttl_ms| {
        let mut w = World::new();
        w.lock(&ann());
        w.open(&cat(), Act::Look);
        // After an alarm, no lock that was swept is waiting for another look.
        w.service.ring(w.now);
        w.service.memory.lookups.take();
        w.lock_with(&bob(), json!({"resource": "a", "ttl_ms": ttl_ms}));
        w.service.memory.lookups.take()
    };
    assert!(lookups(2 * TTL) < lookups(TTL / 2));
}

#[test]
fn a_swept_lock_that_comes_to_be_awaited_still_ends_on_time() {
    for hibernate in [false, true] {
        let mut w = World::new();
        let holder = w.open(&ann(), ACQUIRE);
        w.pass_pinging(&[holder], TTL / 2, 3);
        w.service.ring(w.now);
        // An earlier alarm, which would read only what has fallen due since the sweep.
        w.lock_with(&cat(), json!({"resource": "a", "ttl_ms": SECOND}));
        w.call(&bob(), "acquire", json!({"resource": "a", "wait": true})).unwrap_err();
        let watcher = w.open(&bob(), Act::Look);
        if hibernate {
            w.service.hibernate();
        }
        w.pass(TTL);
        assert_eq!(w.pushed(watcher).lock, Lock::Free);
    }
}

#[test]
fn watching_everything_finds_the_locks_that_had_no_alarm() {
    let mut w = World::new();
    let holder = w.open(&ann(), ACQUIRE);
    w.pass_pinging(&[holder], TTL / 2, 3);
    w.service.ring(w.now);
    let poller = w.poller(&cat());
    w.send(poller, Body::WatchAll, false);
    assert_eq!(w.pass(SECOND), 0);
    watch_all(&mut w);
    assert_eq!(w.alarm_in(), Some(50));
    w.pass(TTL - SECOND);
    assert_eq!(w.keys("record/"), NOTHING);
}

#[test]
fn a_sweep_goes_in_bounded_steps_and_sets_the_alarm_only_at_its_end() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"resources": names(130)}));
    w.skip(TTL);
    w.service.memory.alarm = None;
    for (more, left) in [(true, 66), (true, 2), (false, 0)] {
        #[expect(clippy::redundant_closure_for_method_calls, reason = "the method alone has one lifetime")]
        let stepped = w.service.run(w.now, |tx| tx.alarm());
        assert_eq!((stepped, w.keys("record/").len(), w.alarm_in().is_none()), (more, left, more));
    }
}

#[test]
fn an_awaited_lock_behind_many_others_ends_on_time_and_the_look_ahead_is_bounded() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"resources": names(70), "ttl_ms": 10_000}));
    w.lock_with(&ann(), json!({"ttl_ms": 20_000}));
    let watcher = w.open(&bob(), Act::Look);
    let (read, _) = w.cost(|w| w.service.ring(w.now));
    assert_eq!(w.alarm_in(), Some(10_000));
    assert!(read < 2 * 70, "{read}");
    w.pass(20_000);
    assert_eq!(w.pushed(watcher).lock, Lock::Free);
}

#[test]
fn the_look_ahead_opens_no_record_beyond_the_next_alarm() {
    let mut w = World::new();
    watch_all(&mut w);
    w.lock_with(&ann(), json!({"resources": names(10)}));
    let (read, _) = w.cost(|w| w.service.ring(w.now));
    assert_eq!(w.alarm_in(), Some(TTL));
    assert!(read < 2 * 10, "{read}");
}

#[test]
fn a_call_costs_the_same_in_a_small_space_and_a_large_one() {
    let cost = |others| {
        let mut w = World::new();
        w.lock_with(&bob(), json!({"resources": names(others)}));
        w.service.hibernate();
        w.cost(|w| {
            let token = w.lock(&ann());
            w.release(&ann(), &token);
        })
    };
    assert_eq!([cost(1), cost(50)], [(4, 10); 2]);
}

#[test]
fn the_look_ahead_passes_over_locks_that_nobody_awaits() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"resources": names(3)}));
    w.service.ring(w.now);
    assert_eq!(w.alarm_in(), Some(2 * HOUR));
}
