//! Random expressions without side effects. Every one has a defined value, and its floats are exact.

use super::machine::*;
use fastrand::Rng;

/// The HLSL of an operation on two `uint`s, with the placeholders `$a` and `$b`, and its evaluator.
pub type Operation<T> = (&'static str, fn(u32, u32) -> T);

pub const PER_COMPONENT: &[Operation<u32>] = &[
    ("($a + $b)", u32::wrapping_add),
    ("($a - $b)", u32::wrapping_sub),
    ("($a * $b)", u32::wrapping_mul),
    ("($a & $b)", |a, b| a & b),
    ("($a | $b)", |a, b| a | b),
    ("($a ^ ~$b)", |a, b| a ^ !b),
    ("($a << $b)", u32::wrapping_shl),
    ("($a >> $b)", u32::wrapping_shr),
    ("($a / ($b | 1u))", |a, b| a / (b | 1)),
    ("($a % ($b % 9u + 1u))", |a, b| a % (b % 9 + 1)),
    ("min($a, $b)", u32::min),
    ("max($a, $b)", u32::max),
    ("(countbits($a) + reversebits($b))", |a, b| a.count_ones().wrapping_add(b.reverse_bits())),
    ("select($a < 100u, $b, 3u)", |a, b| if a < 100 { b } else { 3 }),
];

const SCALAR: &[Operation<u32>] = &[
    ("uint(int($a) >> int($b))", |a, b| (a as i32).wrapping_shr(b) as u32),
    ("uint(int($a) / int($b % 7u + 1u))", |a, b| (a as i32 / (b % 7 + 1) as i32) as u32),
    ("uint(int($a) % int($b % 7u + 1u))", |a, b| (a as i32 % (b % 7 + 1) as i32) as u32),
    ("uint(min(int($a), -int($b >> 1)))", |a, b| (a as i32).min(-((b >> 1) as i32)) as u32),
    ("uint(abs(int($a) >> 1) * sign(int($b)))", |a, b| ((a as i32 >> 1).abs() * (b as i32).signum()) as u32),
    ("(firstbithigh($a) ^ firstbitlow($b))", |a, b| {
        a.checked_ilog2().unwrap_or(!0) ^ if b == 0 { !0 } else { b.trailing_zeros() }
    }),
    ("multiply_fixed_point($a, $b)", |a, b| ((u64::from(a) * u64::from(b)) >> 24) as u32),
    ("uint(($a & 1023u) * 0.25f + ($b & 255u))", |a, b| (a & 1023) / 4 + (b & 255)),
    ("uint(int(floor(float($a & 255u) * 0.5f - float($b & 255u))))", |a, b| ((a & 255) / 2).wrapping_sub(b & 255)),
    ("uint(dot(float2($a & 63u, 2), float2(3, $b & 63u)))", |a, b| (a & 63) * 3 + (b & 63) * 2),
    ("uint(saturate(float($a & 7u) * 0.25f) * 4 * ($b & 15u))", |a, b| (a & 7).min(4) * (b & 15)),
];

const COMPARISONS: &[Operation<bool>] = &[
    ("($a < $b)", |a, b| a < b),
    ("($a >= $b)", |a, b| a >= b),
    ("($a % 3u == $b % 3u)", |a, b| a % 3 == b % 3),
    ("(int($a) > int($b))", |a, b| a as i32 > b as i32),
    ("bool(($a ^ $b) & 1u)", |a, b| (a ^ b) & 1 != 0),
    ("(float($a & 15u) <= ($b & 31u) * 0.5f)", |a, b| (a & 15) * 2 <= b & 31),
    ("any(uint2($a, $b) % 4u == 1u)", |a, b| a % 4 == 1 || b % 4 == 1),
];

/// HLSL with the index placeholder `$`, then the word offset, the stride in words and the element count.
#[rustfmt::skip]
const LVALUES: &[(&str, usize, usize, u32)] = &[
    ("p", P, 0, 1), ("q", Q, 0, 1), ("a", A, 0, 1), ("b", A + 1, 0, 1), ("c", A + 2, 0, 1), ("g", G, 0, 1),
    ("a", A, 0, 1), ("b", A + 1, 0, 1), ("v.y", V + 1, 0, 1), ("v[$]", V, 1, 4), ("t[$]", T, 1, 4), ("h[$]", H, 1, 4),
    ("m._21", M + 2, 0, 1), ("m[$].y", M + 1, 2, 2), ("m[0][$]", M, 1, 2),
    ("s.x", S, 0, 1), ("s.y[$]", S + 1, 1, 3), ("s.z[$]", S + 4, 1, 2),
    ("r.x", R, 0, 1), ("r.y.z", R + 3, 0, 1), ("r.z[$]", R + 4, 1, 2),
    ("output[first + $]", OUTPUT, 1, 4), ("common[first + $]", COMMON, 1, 2),
];

pub fn fill(pattern: &str, a: &str, b: &str) -> String {
    pattern.replace("$a", a).replace("$b", b)
}

pub struct Expressions {
    pub random: Rng,
    /// The loops around the expression, whose counters it may read.
    pub loops: usize,
}

impl Expressions {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// A `uint` variable, and its word in the machine.
    pub fn pick_lvalue(&mut self, depth: u32) -> Code<usize> {
        let (pattern, start, stride, count) = self.pick(LVALUES);
        let Code { text, run } = match self.random.bool() {
            true => self.value(depth.saturating_sub(1).min(1)),
            false => constant(self.random.u32(..count)),
        };
        let text = pattern.replace('$', &format!("{text} % {count}u"));
        Code::new(text, move |machine| start + stride * (run(machine) % count) as usize)
    }

    /// An lvalue whose text satisfies a predicate.
    pub fn pick_lvalue_matching(&mut self, test: impl Fn(&str) -> bool) -> Code<usize> {
        std::iter::repeat_with(|| self.pick_lvalue(1)).find(|lvalue| test(&lvalue.text)).unwrap()
    }

    pub fn value(&mut self, depth: u32) -> Code<u32> {
        match self.random.u32(if depth == 0 { 0..4 } else { 1..12 }) {
            0 | 1 if self.loops > 0 && self.random.bool() => {
                let level = self.random.usize(..self.loops);
                Code::new(format!("i{level}"), move |machine| machine.0[COUNTERS + level])
            }
            0 | 1 => constant(self.pick(&[0, 0, 1, 1, 2, 3, 4, 8, 31, 32, 100, 255, 0x8000_0000, u32::MAX])),
            2 | 3 if depth == 0 => {
                let (name, word, ..) = self.pick(&LVALUES[..9]);
                Code::new(name.to_owned(), move |machine| machine.0[word])
            }
            2..=4 => {
                let Code { text, run } = self.pick_lvalue(depth);
                Code::new(text, move |machine| {
                    let word = run(machine);
                    machine.0[word]
                })
            }
            5 => {
                let (test, yes, no) = (self.condition(depth - 1), self.value(depth - 1), self.value(depth - 1));
                let text = format!("({} ? {} : {})", test.text, yes.text, no.text);
                Code::new(text, move |machine| if (test.run)(machine) { (yes.run)(machine) } else { (no.run)(machine) })
            }
            6 => self.operation(&[("(table[$a & 3u] + $b)", |a, b| TABLE[a as usize & 3].wrapping_add(b))], depth),
            7 => self.operation(SCALAR, depth),
            _ => self.operation(PER_COMPONENT, depth),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Code<bool> {
        if depth == 0 || self.random.u32(..4) > 0 {
            return self.operation(COMPARISONS, depth.max(1));
        }
        let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
        match self.random.bool() {
            true => {
                Code::new(format!("({} && {})", a.text, b.text), move |machine| (a.run)(machine) && (b.run)(machine))
            }
            false => {
                Code::new(format!("(!{} || {})", a.text, b.text), move |machine| !(a.run)(machine) || (b.run)(machine))
            }
        }
    }

    fn operation<T: Copy + 'static>(&mut self, choices: &[Operation<T>], depth: u32) -> Code<T> {
        let ((pattern, apply), a, b) = (self.pick(choices), self.value(depth - 1), self.value(depth - 1));
        Code::new(fill(pattern, &a.text, &b.text), move |machine| apply((a.run)(machine), (b.run)(machine)))
    }
}

fn constant(value: u32) -> Code<u32> {
    Code::new(format!("{value}u"), move |_| value)
}
