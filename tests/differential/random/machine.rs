//! The variables that every random program has, and the memory in which they are evaluated.

use std::rc::Rc;

pub const THREADS: usize = 8;
pub const INPUTS: usize = 4;
pub const OUTPUTS: usize = 8;

/// The words of a `Record`, and of a function's local variables.
pub const RECORD: usize = 6;
const FRAME: usize = 40;

pub const PRELUDE: &str = "\
StructuredBuffer<uint> input : register(t0);
RWStructuredBuffer<uint> output : register(u0);
groupshared uint common[64];
static uint first;
static uint g = 7;
struct Record {
    uint x; uint3 y; uint z[2];
    void push(uint value) { z[x & 1] = y.z; y = uint3(x, y.xy); x = value ^ g; }
};
void swap(inout uint a, inout uint b) { uint old = a; a = b; b = old; }
void produce(out uint result, uint value) { result = value; result += g++; }
uint multiply_fixed_point(uint a, uint b) {
#ifdef NO_64_BIT_TYPES
    uint low = (a & 0xffff) * (b & 0xffff), middle = (a >> 16) * (b & 0xffff) + (low >> 16);
    uint high = (a >> 16) * (b >> 16) + (middle >> 16) + (((a & 0xffff) * (b >> 16) + (middle & 0xffff)) >> 16);
    return high << 8 | (a * b) >> 24;
#else
    return uint((uint64_t(a) * b) >> 24);
#endif
}
static uint h[4] = { 1, 2, 3, 4 };
static const uint table[4] = { 11, 22, 33, 44 };
uint fold(Record r) { return r.x + r.y.x * 3 + r.y.y * 5 + r.y.z * 7 + r.z[0] * 11 + r.z[1] * 13; }
";
pub const TABLE: [u32; 4] = [11, 22, 33, 44];

pub const PARAMETERS: &str = "(uint p, inout uint q, inout Record r)";
pub const LOCALS: &str = "\
uint a = p, b = 1, c = q;
uint4 v = uint4(p, q, 2, 3);
uint t[4] = { q, 5, p, 6 };
uint2x2 m = uint2x2(8, p, 9, q);
Record s = (Record)0;
";

// Where each variable starts in a frame.
pub const P: usize = 0;
pub const Q: usize = 1;
pub const R: usize = 2;
pub const A: usize = 8;
pub const V: usize = 11;
pub const T: usize = 15;
pub const M: usize = 19;
pub const S: usize = 23;
pub const COUNTERS: usize = 29;
// Where each global starts.
pub const G: usize = FRAME;
pub const H: usize = G + 1;
pub const COMMON: usize = H + 4;
pub const OUTPUT: usize = COMMON + 2;

/// The frame of the running function, and then the globals.
pub struct Machine(pub [u32; OUTPUT + OUTPUTS]);

/// A piece of a program: its HLSL, and what it does.
pub struct Code<T> {
    pub text: String,
    pub run: Rc<dyn Fn(&mut Machine) -> T>,
}

impl<T> Code<T> {
    pub fn new(text: String, run: impl Fn(&mut Machine) -> T + 'static) -> Self {
        Self { text, run: Rc::new(run) }
    }
}

impl Machine {
    /// Runs a function with copies of its arguments. Gives its result and the last values of `q` and `r`.
    pub fn call(&mut self, body: &dyn Fn(&mut Self) -> u32, p: u32, q: u32, r: &[u32]) -> (u32, u32, Vec<u32>) {
        let caller = self.0[..FRAME].to_vec();
        let mut frame = [&[p, q], r, &[p, 1, q, p, q, 2, 3, q, 5, p, 6, 8, p, 9, q]].concat();
        frame.resize(FRAME, 0);
        self.0[..FRAME].copy_from_slice(&frame);
        let result = (body(self), self.0[Q], self.0[R..R + RECORD].to_vec());
        self.0[..FRAME].copy_from_slice(&caller);
        result
    }
}

pub fn fold(record: &[u32]) -> u32 {
    record.iter().zip([1, 3, 5, 7, 11, 13]).fold(0, |sum, (word, factor)| sum.wrapping_add(word.wrapping_mul(factor)))
}

/// The entry point, which calls the function `root`. The program itself may use the first four outputs.
pub fn entry_point(root: &str) -> String {
    format!(
        "[numthreads({THREADS}, 1, 1)] void main(uint thread : SV_GroupIndex) {{
first = thread * {OUTPUTS};
common[first] = common[first + 1] = 0;
uint at = thread * {INPUTS}, q = input[at + 1];
Record r = {{ input[at + 2], input[at + 3], 1, 2, 3, 4 }};
uint result = {root}(input[at], q, r);
output[first + 4] = result;
output[first + 5] = q;
output[first + 6] = fold(r);
output[first + 7] = g ^ h[0] ^ h[1] * 3 ^ h[2] * 5 ^ h[3] * 7 ^ common[first] * 9 ^ common[first + 1] * 11;
}}
"
    )
}

impl Code<u32> {
    /// What one thread of [`entry_point`] writes.
    pub fn evaluate(&self, input: &[u32]) -> Vec<u32> {
        let mut machine = Machine([0; OUTPUT + OUTPUTS]);
        machine.0[G..COMMON].copy_from_slice(&[7, 1, 2, 3, 4]);
        let (result, q, r) = machine.call(&*self.run, input[0], input[1], &[input[2], input[3], 1, 2, 3, 4]);
        let weighted =
            machine.0[G..OUTPUT].iter().zip([1, 1, 3, 5, 7, 9, 11]).map(|(word, factor)| word.wrapping_mul(factor));
        [&machine.0[OUTPUT..OUTPUT + 4], &[result, q, fold(&r), weighted.fold(0, |a, b| a ^ b)]].concat()
    }
}
