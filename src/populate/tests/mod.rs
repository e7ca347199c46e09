mod director;
mod drops;
mod fixtures;
mod packs;
