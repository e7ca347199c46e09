//! Jewels and the socket tree.

pub const SOCKET_COUNT: usize = 70;
/// The index of the first socket at each depth. The root has three children, each socket at the next three depths has
/// two, and each at depth 4 has one.
pub const DEPTH_OFFSETS: [usize; 7] = [0, 1, 4, 10, 22, 46, SOCKET_COUNT];
pub const MAX_GRADE: u32 = 5;
/// The bonus per grade in the root socket, and its increase with each level of depth.
const BASE_BONUS: f32 = 0.05;
const BONUS_PER_DEPTH: f32 = 0.01;

/// The value that a jewel increases. `Density` scales the pack budgets, and the others scale drop chances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stat {
    Quantity,
    Rarity,
    Shards,
    Density,
    Gold,
    Crafting,
}

impl Stat {
    pub const ALL: [Self; 6] =
        [Self::Quantity, Self::Rarity, Self::Shards, Self::Density, Self::Gold, Self::Crafting];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jewel {
    pub stat: Stat,
    pub grade: u32,
}

/// A location for a jewel. A bag index past the end is an empty slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Bag(usize),
    Socket(usize),
}

pub fn get_depth(socket: usize) -> usize {
    DEPTH_OFFSETS.partition_point(|&offset| offset <= socket) - 1
}

pub fn get_parent(socket: usize) -> Option<usize> {
    match get_depth(socket) {
        0 => None,
        1 => Some(0),
        5 => Some(socket - DEPTH_OFFSETS[5] + DEPTH_OFFSETS[4]),
        _ => Some(socket / 2 - 1),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct JewelInventory {
    pub bag: Vec<Jewel>,
    sockets: [Option<Jewel>; SOCKET_COUNT],
}

impl JewelInventory {
    pub fn new() -> Self {
        Self { bag: Vec::new(), sockets: [None; SOCKET_COUNT] }
    }

    pub fn get(&self, slot: Slot) -> Option<Jewel> {
        match slot {
            Slot::Bag(index) => self.bag.get(index).copied(),
            Slot::Socket(socket) => self.sockets[socket],
        }
    }

    /// Swaps the contents of two slots, unless that would disconnect the filled sockets.
    pub fn swap_slots(&mut self, a: Slot, b: Slot) -> Result<(), &'static str> {
        let mut sockets = self.sockets;
        let mut bag: Vec<_> = self.bag.iter().copied().map(Some).collect();
        for (slot, jewel) in [(a, self.get(b)), (b, self.get(a))] {
            match slot {
                Slot::Bag(index) if index < bag.len() => bag[index] = jewel,
                Slot::Bag(_) => bag.push(jewel),
                Slot::Socket(socket) => sockets[socket] = jewel,
            }
        }
        // Each connected component has exactly one filled socket without a filled parent.
        let component_count = (0..SOCKET_COUNT)
            .filter(|&socket| {
                sockets[socket].is_some() && get_parent(socket).and_then(|parent| sockets[parent]).is_none()
            })
            .count();
        if component_count > 1 {
            return Err("The filled sockets must stay connected.");
        }
        *self = Self { sockets, bag: bag.into_iter().flatten().collect() };
        Ok(())
    }

    /// The fraction that the socketed jewels add to `stat`.
    pub fn total_bonus(&self, stat: Stat) -> f32 {
        let mut bonus = 0.0;
        for (socket, jewel) in self.sockets.iter().enumerate() {
            if let Some(jewel) = jewel
                && jewel.stat == stat
            {
                bonus += jewel.grade as f32 * (BASE_BONUS + BONUS_PER_DEPTH * get_depth(socket) as f32);
            }
        }
        bonus
    }
}
