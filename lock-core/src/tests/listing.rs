//! Paged reads, searches and scopes.

use super::support::*;

/// Follows the cursor to its end, and returns one field of each item, page by page.
fn pages(w: &mut World, who: &Ticket, target: &str, list: &str, field: &str) -> Value {
    let (mut pages, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = w.get(who, &format!("{target}&cursor={cursor}")).unwrap();
        pages.push(each(&page[list], field));
        assert!(pages.len() < 20, "the cursor never ends");
        let Some(next) = page["cursor"].as_str() else { return json!(pages) };
        cursor = form_urlencoded::byte_serialize(next.as_bytes()).collect();
    }
}

fn locks(w: &mut World, who: &Ticket, query: &str) -> Value {
    pages(w, who, &format!("locks?{query}"), "locks", "resource")
}

fn audit(w: &mut World, who: &Ticket, query: &str) -> Value {
    pages(w, who, &format!("audit?{query}"), "entries", "seq")
}

fn locked(names: &[&str]) -> World {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"resources": names}));
    w
}

#[test]
fn a_lock_is_listed_with_its_holder_and_line_and_no_token() {
    let mut w = locked(&[DOC]);
    w.wait(&bob());
    w.pass(SECOND);
    let lock = json!({
        "resource": DOC, "holder": user("ann"), "locked_at": "2027-01-15T08:00:00.000Z",
        "expires_in_ms": 59_000, "queue": [user("bob")],
    });
    assert_eq!(w.get(&cat(), "locks").unwrap(), json!({"locks": [lock], "cursor": null}));
}

#[test]
fn locks_come_in_pages_in_the_order_of_their_names() {
    let mut w = locked(&["b", "a\0", "a", "é"]);
    assert_eq!(locks(&mut w, &bob(), "limit=2"), json!([["a", "a\0"], ["b", "é"]]));
    assert_eq!(locks(&mut w, &bob(), "limit=3"), json!([["a", "a\0", "b"], ["é"]]));
    assert_eq!(locks(&mut w, &bob(), "limit=1&prefix=a"), json!([["a"], ["a\0"]]));
}

#[test]
fn a_page_has_a_hundred_rows_by_default_and_reads_only_its_own() {
    let mut w = World::new();
    w.lock_with(&ann(), json!({"resources": (0..=PAGE_ROWS).collect::<Vec<_>>()}));
    assert_eq!(w.get(&bob(), "locks").unwrap()["locks"].as_array().unwrap().len(), PAGE_ROWS);
    assert_eq!(w.cost(|w| w.get(&bob(), "locks?limit=3").unwrap()), (4, 0));
}

#[test]
fn a_prefix_is_plain_text_up_to_the_last_character_of_unicode() {
    let names = ["%", "_", "a", "a\u{d7ff}", "a\u{e000}", "a\u{10ffff}", "a\u{10ffff}z", "b"];
    let mut w = locked(&names);
    for (prefix, found) in [("%25", 0..1), ("a\u{d7ff}", 3..4), ("a\u{10ffff}", 5..7), ("*", 0..0)] {
        assert_eq!(locks(&mut w, &bob(), &format!("prefix={prefix}")), json!([names[found]]));
    }
}

#[test]
fn lists_and_their_cursors_show_only_what_is_in_scope_each_once() {
    let mut w = locked(&["a", "b1", "b2", "b3", "c", "c1", "d", "e"]);
    let who = bob().scope(&["d", "b2", "c", "b*", "b1*", "zz"]);
    assert_eq!(locks(&mut w, &who, "limit=2"), json!([["b1", "b2"], ["b3", "c"], ["d"]]));
    assert_eq!(locks(&mut w, &who, "prefix=c"), json!([["c"]]));
    assert_eq!(w.get(&who, "locks?limit=4").unwrap()["cursor"], "c");
    assert_eq!(locks(&mut w, &bob().scope(&[]), ""), json!([[]]));
}

#[test]
fn locks_that_have_run_out_are_left_out_of_a_page() {
    let mut w = locked(&["d", "e"]);
    w.lock_with(&ann(), json!({"resources": ["a", "b", "c"], "ttl_ms": SECOND}));
    w.skip(SECOND);
    assert_eq!(locks(&mut w, &bob(), "limit=1"), json!([["d"], ["e"]]));
}

#[test]
fn search_finds_names_holders_waiters_and_owners_in_any_case() {
    let mut w = locked(&["Straße", "x"]);
    let named = Ticket { user: crate::User { id: "u7".into(), name: "Émile".into() }, ..bob() };
    w.call(&named, "acquire", json!({"resource": "x", "wait": true})).unwrap_err();
    let (token, _) = w.start(&cat(), json!({}));
    w.release(&cat(), &token);
    for (search, found) in [("+sTRAß", "Straße"), ("U7", "x"), ("émi", "x"), ("cat", DOC)] {
        assert_eq!(locks(&mut w, &bob(), &format!("search={search}&limit=1"))[0], json!([found]));
    }
    assert_eq!(locks(&mut w, &bob(), "search=ann"), json!([["Straße", "x"]]));
}

#[test]
fn the_audit_log_comes_newest_first_filtered_and_in_scope() {
    let mut w = locked(&["a", "b", DOC]);
    w.force_unlock();
    w.lock(&bob());
    assert_eq!(audit(&mut w, &admin(), "limit=2"), json!([[5, 4], [3, 2], [1]]));
    assert_eq!(audit(&mut w, &admin(), "resource=doc"), json!([[5, 4, 3]]));
    assert_eq!(audit(&mut w, &admin(), "event=lock.forced&user="), json!([[4]]));
    assert_eq!(audit(&mut w, &admin(), "user=Root"), json!([[4]]));
    assert_eq!(audit(&mut w, &admin(), "user=bob"), json!([[5]]));
    assert_eq!(audit(&mut w, &admin().scope(&["a"]), "limit=1"), json!([[1]]));
    assert_eq!(w.get(&admin(), &format!("audit?cursor={}", u64::MAX)).unwrap()["entries"][0]["seq"], 5);
    refused(w.get(&admin(), "audit?cursor=x"), Code::InvalidRequest);
}

#[test]
fn a_records_audit_log_has_an_expiry_that_nobody_had_noticed() {
    let mut w = locked(&[DOC]);
    w.skip(TTL);
    assert_eq!(audit(&mut w, &admin(), "resource=doc"), json!([[2, 1]]));
}

#[test]
fn a_search_stops_after_a_bounded_number_of_rows_and_hands_back_a_cursor() {
    let mut w = World::new();
    // The index of operations whose rows are missing is the cheapest thing to search in vain.
    for number in 0..=5_000 {
        w.plant(&format!("status/completed/{number:04}"), "0");
    }
    let page = w.get(&ann(), "operations?status=completed").unwrap();
    assert_eq!(page, json!({"operations": [], "cursor": "0001"}));
}

#[test]
fn operations_are_listed_by_status_newest_first_and_in_scope() {
    let mut w = World::new();
    for name in ["b", "c", "a"] {
        let token = w.lock_with(&ann(), json!({"resource": name}));
        w.call(&ann(), "operations/start", json!({"resource": name, "token": token})).unwrap();
    }
    let (token, id) = w.start(&ann(), json!({}));
    w.with_token(&ann(), "operations/complete", &token).unwrap();
    let mut list = |who, query| pages(&mut w, &who, &format!("operations?{query}"), "operations", "resource");
    assert_eq!(list(bob(), "status=in_progress&limit=2"), json!([["a", "c"], ["b"]]));
    assert_eq!(list(bob().scope(&["b"]), "status=in_progress"), json!([["b"]]));
    assert_eq!(list(bob(), "status=completed"), json!([[DOC]]));
    assert_eq!(list(bob(), "status=idle"), json!([[]]));
    refused(w.get(&bob(), "operations?status=idle&cursor=7"), Code::InvalidRequest);
    refused(w.get(&bob().scope(&["b"]), &format!("operations/log?operation={id}")), Code::NotFound);
}

#[test]
fn steps_come_oldest_first_in_pages() {
    let mut w = World::new();
    let (token, id) = w.start(&ann(), json!({}));
    for step in 1..=3 {
        w.step(&ann(), &token, step, false);
    }
    let target = format!("operations/log?operation={id}&limit=2");
    assert_eq!(pages(&mut w, &bob(), &target, "steps", "step"), json!([[1, 2], [3]]));
    assert_eq!(w.get(&bob(), &format!("{target}&cursor={}", u64::MAX)).unwrap()["steps"], json!([]));
}

#[test]
fn stats_count_what_the_space_holds() {
    let mut w = World::with_webhook(&["lock.acquired"]);
    w.lock_with(&bob(), json!({"resources": ["a", "b"]}));
    w.start(&ann(), json!({}));
    w.tab(&cat());
    let counts = json!({
        "active_records": 3, "sockets": 1, "operations_in_progress": 1, "operations_compensating": 0,
        "operations_needing_attention": 0, "deliveries_pending": 3, "events_failed": 0, "last_seq": 4,
    });
    has(&w.stats(), counts);
}

#[test]
fn a_page_reads_the_history_of_only_the_records_that_it_shows() {
    let names = ["a", "b1", "b2", "b3", "b4"];
    let mut w = locked(&names);
    for name in names {
        w.call(&ann(), "saved", json!({"resource": name, "version": 1})).unwrap();
    }
    let (read, _) = w.cost(|w| w.get(&bob().scope(&["a", "b*"]), "locks?limit=2").unwrap());
    assert_eq!(read, 5 + 2);
}
