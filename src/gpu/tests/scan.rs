//! The prefix sum, at sizes on both sides of each level's capacity.

use super::GPU;
use crate::{
    gpu::{
        Mesher,
        ids::BufferId,
        layout::SCAN_RUN,
        scan::{compute_scan_bytes, queue_scan},
    },
    math::noise::hash_u32,
};

#[test]
fn the_scan_is_an_exclusive_prefix_sum() {
    let recorder = &mut Mesher::new(&GPU).unwrap().context.recorder;
    let run = SCAN_RUN as usize;
    for count in [1, 2, run - 1, run, run + 1, run * run - 1, run * run, run * run + 1, run * run * run + 1] {
        let counts: Vec<u32> = (0..count as u32).map(|index| hash_u32(index) % 300).collect();
        recorder.resources.reserve_buffer(BufferId::Counts, compute_scan_bytes(count)).unwrap();
        recorder.resources.upload_buffer(BufferId::Counts, &counts).unwrap();
        recorder.resources.submit_uploads();
        GPU.submit_and_wait(|encoder| {
            queue_scan(recorder, BufferId::Counts, 0..count).and_then(|()| recorder.encode_all(encoder))
        })
        .unwrap();
        let sums: Vec<u32> =
            counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        assert!(
            recorder.resources.read_buffer::<u32>(BufferId::Counts, count).unwrap() == sums,
            "{count} words"
        );
    }
}
