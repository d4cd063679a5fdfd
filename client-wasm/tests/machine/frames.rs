use client_wasm::decode;
use lock_core::{
    Progress, Status,
    page::{Cause, Frame, Handover, Lock, Mine, People, Request, Row, Theirs, View},
};

use crate::{
    page::{bobs, by_bob, refusal, saved, user},
    sharing::asked,
};

/// Between them, every type that a frame can hold.
fn frames() -> Vec<Frame> {
    let operation = Some(Progress { status: Status::Compensated, step: 2, steps: Some(u32::MAX) });
    let view = |lock| {
        Frame::View(Box::new(View {
            seq: 300,
            ticket_ms: 1 << 40,
            may_edit: true,
            may_take_over: false,
            epoch: 3,
            saved: Some(saved(1 << 63, Some("mark"))),
            lock,
            operation,
            displaced: Some(by_bob(Cause::LoggedOut)),
            refused: Some(refusal(429, "queue_full")),
        }))
    };
    let looking = People { names: vec!["李雷".into(), "محمد".into()], count: 9 };
    let handover = Some(Handover { why: by_bob(Cause::Moved), within_ms: 5 });
    let row = Row { resource: "orders/1".into(), holder: Some(user("Bob")), waiting: 1, operation };
    vec![
        view(Lock::Free),
        view(Lock::Mine(Mine { looking, handover, ..asked() })),
        view(Lock::Theirs(Theirs { request: Request::Pending { handover_in_ms: Some(1) }, ..bobs() })),
        view(Lock::Theirs(Theirs {
            request: Request::Declined { again_in_ms: 1 },
            place: Some(2),
            ..bobs()
        })),
        Frame::Rows { seq: 0, ticket_ms: 0, rows: vec![row.clone(), row] },
        Frame::Refused(refusal(401, "ticket_expired")),
    ]
}

#[test]
fn every_frame_is_decoded_and_no_part_of_one() {
    for frame in frames() {
        let mut bytes = postcard::to_allocvec(&frame).unwrap();
        assert_eq!(decode::frame(&bytes), Some(frame));
        assert!((0..bytes.len()).all(|length| decode::frame(&bytes[..length]).is_none()));
        bytes.push(0);
        assert_eq!(decode::frame(&bytes), None);
    }
}

#[test]
fn damaged_frames_never_panic_and_mean_what_postcard_says() {
    for frame in frames() {
        let bytes = postcard::to_allocvec(&frame).unwrap();
        for (index, byte) in (0..bytes.len()).flat_map(|index| (0..=u8::MAX).map(move |byte| (index, byte))) {
            let mut damaged = bytes.clone();
            damaged[index] = byte;
            let ours = decode::frame(&damaged);
            if let Ok((theirs, [])) = postcard::take_from_bytes::<Frame>(&damaged) {
                assert_eq!(ours, Some(theirs));
            }
        }
    }
}

#[test]
fn a_proxys_page_is_no_frame() {
    assert_eq!(decode::frame(b"<html>502 Bad Gateway</html>"), None);
}
