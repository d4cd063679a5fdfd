//! Background work that ends when its owner is dropped.

use std::cell::RefCell;

use futures_channel::mpsc;
use futures_util::{
    StreamExt,
    future::{AbortHandle, abortable},
};
use gloo_timers::future::TimeoutFuture;

#[must_use]
pub struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + 'static) -> Self {
        let (work, handle) = abortable(work);
        wasm_bindgen_futures::spawn_local(async {
            work.await.ok();
        });
        Self(handle)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Work that runs at once and again when nudged. Nudges during a run, or the pause after it, count as one.
#[must_use]
pub struct Job {
    nudges: RefCell<mpsc::Sender<()>>,
    _task: Task,
}

impl Job {
    pub fn start(pause_ms: u32, mut work: impl AsyncFnMut() + 'static) -> Self {
        let (nudges, mut waiting) = mpsc::channel(0);
        let task = Task::spawn(async move {
            loop {
                work().await;
                TimeoutFuture::new(pause_ms).await;
                if waiting.next().await.is_none() {
                    break;
                }
            }
        });
        Self { nudges: RefCell::new(nudges), _task: task }
    }

    pub fn nudge(&self) {
        // A full channel already holds a nudge.
        self.nudges.borrow_mut().try_send(()).ok();
    }
}
