//! The stream of a cave that is running, and the nodes that it feeds.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use godot::prelude::*;
use speleo::{
    Recipe,
    glam::{DVec3, IVec3},
    live::CaveStream,
    recipe::InputFiles,
};

use super::Backend;
use crate::{
    Result, STREAM_RELEASER,
    scene::{CaveNodes, NodeSettings, Notice, UpdateQueue},
};

/// The stream is busy for a moment after each move of its focus, so shorter moves are not sent. It is in metres.
const MIN_FOCUS_STEP: f64 = 0.5;

pub struct Scene {
    queue: UpdateQueue,
    nodes: CaveNodes,
}

impl Scene {
    pub fn advance(&mut self, settings: NodeSettings, start_time: Instant, budget: Duration) -> Vec<Notice> {
        self.nodes.set_settings(settings);
        self.queue.advance(&mut self.nodes, start_time, budget)
    }
}

pub struct Runtime {
    /// `None` only while this is dropped.
    stream: Option<CaveStream>,
    backend: Backend,
    /// Borrowed mutably while the nodes change, when scripts may still call the cave.
    scene: Rc<RefCell<Scene>>,
    root_id: InstanceId,
    /// The recipe version of the last region that was ready.
    ready_version: Option<u64>,
    focus: Option<DVec3>,
    /// Whether there has been a request or an event since the cave was last idle.
    has_worked: bool,
}

impl Runtime {
    /// Also returns the parent of the generated nodes, which the caller must add to the tree.
    pub fn start(
        backend: Backend,
        recipe: Recipe,
        files: InputFiles,
        settings: NodeSettings,
    ) -> Result<(Self, Gd<Node3D>)> {
        let queue = UpdateQueue::new()?;
        let core_backend = match backend {
            Backend::auto => speleo::Backend::Auto,
            Backend::gpu => speleo::Backend::Gpu,
            Backend::cpu => speleo::Backend::Cpu,
        };
        let stream = Some(CaveStream::new(core_backend, recipe, files)?);
        let mut root = Node3D::new_alloc();
        root.set_name("Regions");
        let scene = Rc::new(RefCell::new(Scene { queue, nodes: CaveNodes::new(&root, settings) }));
        Ok((
            Self {
                stream,
                backend,
                scene,
                root_id: root.instance_id(),
                ready_version: None,
                focus: None,
                has_worked: true,
            },
            root,
        ))
    }

    pub fn stream(&self) -> &CaveStream {
        self.stream.as_ref().expect("the stream is taken only by `drop`")
    }

    pub fn stream_mut(&mut self) -> &mut CaveStream {
        self.stream.as_mut().expect("the stream is taken only by `drop`")
    }

    pub fn can_continue_on(&self, backend: Backend) -> bool {
        self.backend == backend && !self.stream().is_stopped()
    }

    pub fn follow(&mut self, focus: DVec3) {
        if focus.is_finite() && self.focus.is_none_or(|previous| previous.distance(focus) >= MIN_FOCUS_STEP) {
            self.focus = Some(focus);
            self.stream_mut().follow(focus);
        }
    }

    /// Renews the stream's GPU budget and queues its events. Returns the scene, to be advanced.
    pub fn poll(&mut self) -> Rc<RefCell<Scene>> {
        let scene = self.scene.clone();
        scene.borrow_mut().queue.refill(self.stream_mut().poll());
        self.has_worked |= !scene.borrow().queue.is_empty();
        scene
    }

    /// `None` while the nodes change.
    pub fn query_nodes<T>(&self, query: impl FnOnce(&CaveNodes) -> T) -> Option<T> {
        self.scene.try_borrow().ok().map(|scene| query(&scene.nodes))
    }

    pub fn is_busy(&self) -> bool {
        self.stream().is_busy() || !self.scene.try_borrow().is_ok_and(|scene| scene.queue.is_empty())
    }

    /// Records that the stream has been given work, which may end before the next frame.
    pub fn mark_busy(&mut self) {
        self.has_worked = true;
    }

    /// Whether the last work has ended since the previous call.
    pub fn has_become_idle(&mut self) -> bool {
        !self.is_busy() && std::mem::take(&mut self.has_worked)
    }

    /// Whether `region`, which has just become ready, is the first of the stream's current recipe.
    pub fn is_first_of_recipe(&mut self, region: IVec3) -> bool {
        let version = self.stream().recipe_version();
        self.stream().region(region).is_some_and(|region| region.recipe_version == version)
            && self.ready_version.replace(version) != Some(version)
    }

    pub fn free_nodes(self) {
        if let Ok(mut root) = Gd::<Node>::try_from_instance_id(self.root_id) {
            root.queue_free();
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(stream) = self.stream.take() {
            STREAM_RELEASER.release(stream);
        }
    }
}
