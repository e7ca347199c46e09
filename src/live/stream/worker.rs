//! The thread that owns a stream's [`Live`], and submits its passes.

use std::{
    sync::PoisonError,
    time::{Duration, Instant},
};

use super::{
    event::StreamEvent,
    mailbox::{Mailbox, Message, Request},
    publisher::Publisher,
    settings::StreamSettings,
};
use crate::{
    Backend, Error, Generator, Result,
    gpu::{Gpu, Pipeline},
    live::{driver::Live, settings::Settings},
};

/// How long the worker sleeps while it waits for background tasks or for the next poll.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Debug)]
pub(super) enum DeviceSource {
    Open(Backend),
    Borrow(Gpu),
}

struct Worker<'a> {
    mailbox: &'a Mailbox,
    request: Request,
    live: Live,
    publisher: Publisher,
    /// The GPU time that generation may still use before the next poll; `None` once it is spent.
    remaining_budget: Option<Duration>,
}

/// Runs until the stream is stopped. An error or a panic that ends it earlier is its last event.
pub(super) fn run_worker(mailbox: &Mailbox, device_source: DeviceSource) {
    let run = std::panic::AssertUnwindSafe(|| Worker::new(mailbox, device_source).map(Worker::run));
    let result = std::panic::catch_unwind(run).map_err(Error::from_panic).flatten();
    let mut exchange = mailbox.lock();
    exchange.messages.extend(result.err().map(|error| Message::Event(StreamEvent::Failed(error))));
    exchange.is_stopping = true;
}

impl<'a> Worker<'a> {
    fn new(mailbox: &'a Mailbox, device_source: DeviceSource) -> Result<Self> {
        let pipeline = match device_source {
            DeviceSource::Open(backend) => Generator::new(backend)?.into_pipeline(),
            DeviceSource::Borrow(gpu) => Some(Pipeline::new(&gpu)?),
        };
        let request = mailbox.lock().request.clone();
        let live = Live::for_stream(pipeline, request.state.clone());
        Ok(Self { mailbox, request, live, publisher: Publisher::default(), remaining_budget: None })
    }

    fn run(mut self) {
        let mut timeout = Some(Duration::ZERO);
        while self.receive_request(timeout) {
            let was_generating = self.can_record_generation();
            let result = self.advance();
            let is_working = result.is_err() || self.live.is_busy() || self.publisher.is_busy();
            self.send_results(result, is_working);
            let has_more_passes =
                was_generating && self.can_record_generation() && self.live.generation.has_passes_left();
            timeout = is_working.then_some(if has_more_passes { Duration::ZERO } else { POLL_INTERVAL });
        }
    }

    /// Waits up to `timeout` for a new request, and applies any. Returns false if the stream is stopped.
    fn receive_request(&mut self, timeout: Option<Duration>) -> bool {
        let condition = &self.mailbox.condition;
        let exchange = self.mailbox.lock();
        let mut exchange = match timeout {
            Some(timeout) => {
                let result =
                    condition.wait_timeout_while(exchange, timeout, |exchange| !exchange.is_request_new);
                result.unwrap_or_else(PoisonError::into_inner).0
            }
            None => condition
                .wait_while(exchange, |exchange| !exchange.is_request_new)
                .unwrap_or_else(PoisonError::into_inner),
        };
        if exchange.is_stopping {
            return false;
        }
        if std::mem::take(&mut exchange.has_polled) {
            self.remaining_budget = Some(exchange.request.settings.budget);
        }
        if std::mem::take(&mut exchange.is_request_new) {
            exchange.is_working = true;
            let request = exchange.request.clone();
            drop(exchange);
            let StreamSettings { reach, memory_cap, removes_detached_rock, .. } = request.settings;
            self.live.settings = Settings { reach, memory_cap, removes_detached_rock, ..Settings::default() };
            self.live.set_state(request.state.clone());
            self.live.follow(request.focus);
            self.request = request;
        }
        true
    }

    fn can_record_generation(&self) -> bool {
        self.remaining_budget.is_some() && self.live.generation.is_recording()
    }

    fn advance(&mut self) -> Result<()> {
        let needs_encoder = self.can_record_generation() || self.live.is_remeshing();
        let result = match self.live.gpu.clone().filter(|_| needs_encoder) {
            Some(gpu) => {
                let (start_time, budget) = (Instant::now(), self.remaining_budget);
                // The encoder is submitted even if the update fails.
                let result = gpu.submit_and_wait(|encoder| Ok(self.live.advance(Some(encoder), budget)));
                self.remaining_budget = budget.and_then(|budget| budget.checked_sub(start_time.elapsed()));
                result.flatten()
            }
            None => self.live.advance(None, None),
        };
        // The publisher reads the state of each region, so it needs none of the events.
        result.and_then(|_| self.publisher.update(&mut self.live, &self.request))
    }

    fn send_results(&mut self, result: Result<()>, is_working: bool) {
        let version = self.live.store.state.version;
        let mut exchange = self.mailbox.lock();
        for debris_edits in self.live.store.new_debris_edits.drain(..) {
            exchange.request.state.insert_debris_edits(&debris_edits);
            exchange.is_request_new = true;
        }
        exchange.messages.extend(self.publisher.messages.drain(..));
        if exchange.request.state.version == version {
            if self.publisher.has_region_of(version) {
                exchange.fallback_state = None;
            } else if result.is_err()
                && let Some(state) = exchange.fallback_state.take()
            {
                exchange.request.state = state;
                exchange.is_request_new = true;
            }
        }
        exchange.messages.extend(result.err().map(|error| Message::Event(StreamEvent::Failed(error))));
        exchange.is_working = is_working;
    }
}
