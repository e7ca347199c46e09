//! The state that a stream's handle and its worker thread exchange. Each holds the lock only to copy or move values.

use std::{
    collections::VecDeque,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
};

use glam::{DVec3, IVec3};

use super::{event::StreamEvent, region::StreamRegion, settings::StreamSettings};
use crate::live::recipe_state::RecipeState;

#[derive(Debug)]
pub(super) enum Message {
    Event(StreamEvent),
    /// The new state of the region at a coordinate; `None` if it is removed.
    Region(IVec3, Option<StreamRegion>),
}

/// What the handle asks for.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub state: RecipeState,
    pub focus: DVec3,
    pub settings: StreamSettings,
}

#[derive(Debug)]
pub(super) struct Exchange {
    pub request: Request,
    /// The state to restore if that of `request` fails before any of its regions is delivered.
    pub fallback_state: Option<RecipeState>,
    /// Whether `request` has changed since the worker copied it.
    pub is_request_new: bool,
    /// Whether the handle has polled since the worker last renewed its GPU budget.
    pub has_polled: bool,
    pub is_working: bool,
    pub is_stopping: bool,
    pub messages: VecDeque<Message>,
}

#[derive(Debug)]
pub(super) struct Mailbox {
    exchange: Mutex<Exchange>,
    /// Notified when the request changes, and when the stream is stopped.
    pub condition: Condvar,
}

impl Mailbox {
    pub fn new(request: Request) -> Self {
        let exchange = Exchange {
            request,
            fallback_state: None,
            is_request_new: true,
            has_polled: true,
            is_working: true,
            is_stopping: false,
            messages: VecDeque::new(),
        };
        Self { exchange: Mutex::new(exchange), condition: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Exchange> {
        self.exchange.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `modify`, which may change the request, and wakes the worker.
    pub fn update_request<T>(&self, modify: impl FnOnce(&mut Exchange) -> T) -> T {
        let mut exchange = self.lock();
        exchange.is_request_new = true;
        let result = modify(&mut exchange);
        drop(exchange);
        self.condition.notify_one();
        result
    }
}
