//! Code motion that the next rewrite applies, so that a pass that only moves instructions needs no rewrite of its own.

use hlslc_support::Map;
use smallvec::SmallVec;

#[derive(Clone, Copy, Default)]
struct Role {
    is_moved: bool,
    is_anchor: bool,
}

#[derive(Default)]
pub struct Schedule {
    /// Empty if no instruction is moved.
    roles: Vec<Role>,
    /// The instructions that are emitted directly before each anchor instruction, in source order.
    moved_by_anchor: Map<usize, SmallVec<[u32; 8]>>,
}

impl Schedule {
    /// Creates a schedule that moves each instruction `index` before the instruction `anchors[index]`.
    pub fn from_anchors(anchors: &[u32]) -> Self {
        let mut schedule = Self::default();
        for (index, &anchor) in (0..).zip(anchors).filter(|&(index, &anchor)| index != anchor) {
            schedule.roles.resize(anchors.len(), Role::default());
            schedule.roles[index as usize].is_moved = true;
            schedule.roles[anchor as usize].is_anchor = true;
            schedule.moved_by_anchor.entry(anchor as usize).or_default().push(index);
        }
        schedule
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }

    #[inline]
    pub fn is_moved(&self, index: usize) -> bool {
        self.roles.get(index).is_some_and(|role| role.is_moved)
    }

    #[inline]
    pub fn is_anchor(&self, index: usize) -> bool {
        self.roles.get(index).is_some_and(|role| role.is_anchor)
    }

    /// Returns the instructions that are moved directly before `anchor`.
    pub fn get_moved_before(&self, anchor: usize) -> SmallVec<[u32; 8]> {
        self.moved_by_anchor[&anchor].clone()
    }
}
