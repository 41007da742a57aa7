//! A seeded pseudo-random number generator.

pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// Returns a number in `0..bound`.
    pub fn generate_below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % bound
    }

    pub fn choose_item<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.generate_below(items.len())]
    }

    /// Returns an integer that is small, or near a power of two or its negation.
    pub fn generate_boundary_value(&mut self) -> u64 {
        let power = 1u64 << self.choose_item(&[0, 0, 1, 1, 2, 2, 3, 4, 8, 15, 16, 31, 32, 63]);
        let value = power.wrapping_add(self.generate_below(3) as u64).wrapping_sub(1);
        if self.generate_below(5) == 0 { value.wrapping_neg() } else { value }
    }
}
