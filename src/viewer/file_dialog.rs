//! Native file dialogs, as futures that the UI polls once per frame, so that the event loop never blocks.

use std::{
    fmt,
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
    task::{self, Poll, Wake, Waker},
};

/// What the chosen path is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DialogPurpose {
    Open,
    Save,
    Export,
    /// The destination of the unsaved-changes prompt.
    SaveFromPrompt,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct DialogRequest {
    pub purpose: DialogPurpose,
    /// The initial directory and file name.
    pub suggested_path: PathBuf,
}

/// Resolves to the chosen path, or to `None` if the user cancels.
pub(super) type DialogFuture = Pin<Box<dyn Future<Output = Option<PathBuf>>>>;

/// At most one dialog is open at a time.
pub(super) struct FileDialog {
    /// Opens a dialog. Tests replace it.
    pub open_dialog: Box<dyn Fn(&DialogRequest) -> DialogFuture>,
    pending: Option<(DialogRequest, DialogFuture)>,
}

struct RepaintWaker(egui::Context);

impl Wake for RepaintWaker {
    fn wake(self: Arc<Self>) {
        self.0.request_repaint();
    }
}

impl Default for FileDialog {
    fn default() -> Self {
        Self { open_dialog: Box::new(open_native_dialog), pending: None }
    }
}

impl fmt::Debug for FileDialog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let request = self.pending.as_ref().map(|(request, _)| request);
        formatter.debug_struct("FileDialog").field("pending", &request).finish_non_exhaustive()
    }
}

impl FileDialog {
    /// Opens a dialog for `request`. Returns false, and does nothing, if one is open already.
    pub fn open(&mut self, request: DialogRequest) -> bool {
        if self.pending.is_some() {
            return false;
        }
        let future = (self.open_dialog)(&request);
        self.pending = Some((request, future));
        true
    }

    /// The request and its result, once the dialog has closed. Closing it schedules a frame of `context`.
    pub fn poll_result(&mut self, context: &egui::Context) -> Option<(DialogRequest, Option<PathBuf>)> {
        let (_, future) = self.pending.as_mut()?;
        let waker = Waker::from(Arc::new(RepaintWaker(context.clone())));
        let Poll::Ready(path) = future.as_mut().poll(&mut task::Context::from_waker(&waker)) else {
            return None;
        };
        context.request_repaint();
        self.pending.take().map(|(request, _)| (request, path))
    }
}

fn open_native_dialog(request: &DialogRequest) -> DialogFuture {
    let path = std::path::absolute(&request.suggested_path).unwrap_or_default();
    let dialog = rfd::AsyncFileDialog::new().set_directory(path.parent().unwrap_or(Path::new(".")));
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let filter_recipes = |dialog: rfd::AsyncFileDialog| dialog.add_filter("Recipe", &["toml"]);
    match request.purpose {
        DialogPurpose::Open => to_path_future(filter_recipes(dialog).set_title("Open a recipe").pick_file()),
        DialogPurpose::Save | DialogPurpose::SaveFromPrompt => to_path_future(
            filter_recipes(dialog).set_title("Save the recipe").set_file_name(file_name).save_file(),
        ),
        DialogPurpose::Export => to_path_future(
            dialog.set_title("Export: the extension selects the format").set_file_name(file_name).save_file(),
        ),
    }
}

fn to_path_future(future: impl Future<Output = Option<rfd::FileHandle>> + 'static) -> DialogFuture {
    Box::pin(async move { future.await.map(|file| file.path().to_owned()) })
}
