//! Lets calls that arrive together share one commit, which is the largest part of each call's cost.
//!
//! The runtime commits all that is written in one turn of its event loop together, and holds back every
//! answer until then. If that commit fails, it resets the object, and none of the calls is answered.

use std::cell::RefCell;

use js_sys::{Promise, futures::JsFuture};

use crate::js;

/// The start of the next turn, once a call waits for it.
#[derive(Default)]
pub struct Batch(RefCell<Option<Promise>>);

impl Batch {
    /// Waits only for the calls that have arrived already, so one that is alone is not delayed.
    pub async fn join(&self) {
        let start = self.0.borrow_mut().get_or_insert_with(|| js::wait(0.0)).clone();
        JsFuture::from(start).await.ok();
        self.0.take();
    }
}
