//! Random statements and functions. Every loop is short, and a function calls only earlier ones.

use super::expression::{Expressions, Operation, PER_COMPONENT, fill};
use super::machine::*;
use fastrand::Rng;
use std::rc::Rc;

const FUNCTIONS: usize = 3;
const DEPTH: u32 = 4;

/// How control leaves a statement.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return(u32),
}

type Body = Rc<dyn Fn(&mut Machine) -> u32>;

struct Generator {
    of: Expressions,
    functions: Vec<Body>,
    can_break: bool,
    /// The calls that this function may still contain, since each is inlined.
    calls_left: u32,
}

/// A complete shader, and its last function.
pub fn program(random: Rng) -> Code<u32> {
    let of = Expressions { random, loops: 0 };
    let mut generator = Generator { of, functions: Vec::new(), can_break: false, calls_left: 0 };
    let mut text = PRELUDE.to_owned();
    for number in 0..FUNCTIONS {
        generator.calls_left = 2 * number.min(1) as u32;
        let body = generator.block(DEPTH, 3 + number);
        let result = "a + b * 3 + c * 5 + dot(v, uint4(1, 2, 3, 4)) + t[0] + t[3] + m._12 + m._21 + fold(s)";
        text += &format!("uint f{number}{PARAMETERS} {{\n{LOCALS}{}return {result};\n}}\n", body.text);
        generator.functions.push(Rc::new(move |machine| match (body.run)(machine) {
            Flow::Return(value) => value,
            _ => {
                let weighted = machine.0[A..].iter().zip([1, 3, 5, 1, 2, 3, 4, 1, 0, 0, 1, 0, 1, 1]);
                weighted.fold(fold(&machine.0[S..]), |sum, (word, factor)| sum.wrapping_add(word.wrapping_mul(factor)))
            }
        }));
    }
    text += &entry_point(&format!("f{}", FUNCTIONS - 1));
    Code { text, run: generator.functions[FUNCTIONS - 1].clone() }
}

/// A statement that does not transfer control.
fn simple(text: String, run: impl Fn(&mut Machine) + 'static) -> Code<Flow> {
    Code::new(text + ";\n", move |machine| {
        run(machine);
        Flow::Next
    })
}

fn run_all(statements: &[Code<Flow>], machine: &mut Machine) -> Flow {
    statements.iter().map(|statement| (statement.run)(machine)).find(|&flow| flow != Flow::Next).unwrap_or(Flow::Next)
}

impl Generator {
    fn block(&mut self, depth: u32, length: usize) -> Code<Flow> {
        let mut statements: Vec<_> = (0..length).map(|_| self.statement(depth)).collect();
        if depth < DEPTH && self.of.random.u32(..4) == 0 {
            statements.push(self.jump());
        }
        let text = statements.iter().map(|statement| statement.text.as_str()).collect();
        Code::new(text, move |machine| run_all(&statements, machine))
    }

    fn inner(&mut self, depth: u32) -> Code<Flow> {
        let length = self.of.random.usize(0..3);
        self.block(depth - 1, length)
    }

    fn statement(&mut self, depth: u32) -> Code<Flow> {
        match self.of.random.u32(..if depth == 0 { 7 } else { 14 }) {
            0 => self.vector_assignment(),
            1 if self.of.random.bool() => self.record_assignment(),
            2 | 3 if self.calls_left > 0 && self.of.loops < 2 => {
                let call = self.call();
                simple(format!("c = {}", call.text), move |machine| machine.0[A + 2] = (call.run)(machine))
            }
            4 => self.helper_call(),
            7..=10 => self.branch(depth),
            11 | 12 if self.of.loops < 3 => self.repetition(depth),
            13 => self.switch(depth),
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Code<Flow> {
        let operators: [Operation<u32>; 3] = [("=", |_, b| b), ("+=", u32::wrapping_add), ("^=", |a, b| a ^ b)];
        let ((operator, apply), lvalue, value) = (self.of.pick(&operators), self.of.pick_lvalue(2), self.of.value(3));
        simple(format!("{} {operator} {}", lvalue.text, value.text), move |machine| {
            let (value, word) = ((value.run)(machine), (lvalue.run)(machine));
            machine.0[word] = apply(machine.0[word], value);
        })
    }

    fn vector_assignment(&mut self) -> Code<Flow> {
        let vectors = [
            ("v.wx", [V + 3, V]),
            ("v.xy", [V, V + 1]),
            ("v.zyx.yx", [V + 1, V + 2]),
            ("s.y.zx", [S + 3, S + 1]),
            ("r.y.xy", [R + 1, R + 2]),
            ("m[1]", [M + 2, M + 3]),
            ("m._22_11", [M + 3, M]),
        ];
        let [target, a, b] = [(); 3].map(|()| self.of.pick(&vectors));
        let (pattern, apply) = self.of.pick(PER_COMPONENT);
        simple(format!("{} = {}", target.0, fill(pattern, a.0, b.0)), move |machine| {
            let values = [0, 1].map(|index| apply(machine.0[a.1[index]], machine.0[b.1[index]]));
            [machine.0[target.1[0]], machine.0[target.1[1]]] = values;
        })
    }

    fn record_assignment(&mut self) -> Code<Flow> {
        let (text, to, from, words) =
            self.of.pick(&[("s = r", S, R, RECORD), ("r = s", R, S, RECORD), ("t = h", T, H, 4), ("h = t", H, T, 4)]);
        simple(text.to_owned(), move |machine| machine.0.copy_within(from..from + words, to))
    }

    /// A call of an atomic, or of one of the prelude's functions.
    fn helper_call(&mut self) -> Code<Flow> {
        let (lvalue, value) = (self.of.pick_lvalue(1), self.of.value(2));
        match self.of.random.u32(..4) {
            0 => {
                let other = self.of.pick_lvalue(1);
                simple(format!("swap({}, {})", lvalue.text, other.text), move |machine| {
                    let (a, b) = ((lvalue.run)(machine), (other.run)(machine));
                    machine.0.swap(a, b);
                })
            }
            1 => simple(format!("produce({}, {})", lvalue.text, value.text), move |machine| {
                let (word, sum) = ((lvalue.run)(machine), (value.run)(machine).wrapping_add(machine.0[G]));
                machine.0[G] = machine.0[G].wrapping_add(1);
                machine.0[word] = sum;
            }),
            2 => {
                let (name, at) = self.of.pick(&[("r", R), ("s", S)]);
                simple(format!("{name}.push({})", value.text), move |machine| {
                    let (pushed, words) = ((value.run)(machine) ^ machine.0[G], &mut machine.0[at..]);
                    words[4 + words[0] as usize % 2] = words[3];
                    words.copy_within(0..3, 1);
                    words[0] = pushed;
                })
            }
            _ => {
                let lvalue =
                    self.of.pick_lvalue_matching(|text| text.starts_with("output") || text.starts_with("common"));
                simple(format!("InterlockedXor({}, {}, b)", lvalue.text, value.text), move |machine| {
                    let (word, value) = ((lvalue.run)(machine), (value.run)(machine));
                    machine.0[A + 1] = machine.0[word];
                    machine.0[word] ^= value;
                })
            }
        }
    }

    /// The second argument never aliases the third, since the copy-out order is unspecified.
    fn call(&mut self) -> Code<u32> {
        self.calls_left -= 1;
        let number = self.of.random.usize(..self.functions.len());
        let (body, p) = (self.functions[number].clone(), self.of.value(2));
        let (name, r) = self.of.pick(&[("r", R), ("s", S)]);
        let q = self.of.pick_lvalue_matching(|text| !text.starts_with(name));
        Code::new(format!("f{number}({}, {}, {name})", p.text, q.text), move |machine| {
            let (p, q, record) = ((p.run)(machine), (q.run)(machine), machine.0[r..r + RECORD].to_vec());
            let (result, new_q, new_record) = machine.call(&*body, p, machine.0[q], &record);
            machine.0[q] = new_q;
            machine.0[r..r + RECORD].copy_from_slice(&new_record);
            result
        })
    }

    fn jump(&mut self) -> Code<Flow> {
        match self.of.random.u32(..5) {
            0 | 1 if self.can_break => Code::new("break;\n".to_owned(), |_| Flow::Break),
            2 | 3 if self.of.loops > 0 => Code::new("continue;\n".to_owned(), |_| Flow::Continue),
            0 | 4 => {
                let value = self.of.value(2);
                Code::new(format!("return {};\n", value.text), move |machine| Flow::Return((value.run)(machine)))
            }
            _ => self.assignment(),
        }
    }

    fn branch(&mut self, depth: u32) -> Code<Flow> {
        let mut test = self.of.condition(2);
        if self.calls_left > 0 && self.of.loops < 2 && self.of.random.u32(..8) == 0 {
            let call = self.call();
            let text = format!("{} && {} % 2u == 0u", test.text, call.text);
            test = Code::new(text, move |machine| (test.run)(machine) && (call.run)(machine).is_multiple_of(2));
        }
        let (hint, yes, no) = (self.of.pick(&["", "", "[branch] "]), self.inner(depth), self.inner(depth));
        let text = format!("{hint}if ({}) {{\n{}}} else {{\n{}}}\n", test.text, yes.text, no.text);
        Code::new(text, move |machine| if (test.run)(machine) { (yes.run)(machine) } else { (no.run)(machine) })
    }

    /// A body that `break` leaves.
    fn breakable(&mut self, depth: u32) -> Code<Flow> {
        let could_break = std::mem::replace(&mut self.can_break, true);
        let body = self.inner(depth);
        self.can_break = could_break;
        body
    }

    fn repetition(&mut self, depth: u32) -> Code<Flow> {
        let (level, form, count) = (self.of.loops, self.of.random.u32(..5), self.of.random.u32(1..4));
        let limit = self.of.value(1);
        self.of.loops += 1;
        let body = self.breakable(depth);
        self.of.loops -= 1;
        let (i, varying, inside) = (format!("i{level}"), format!("{} % 4u", limit.text), &body.text);
        let text = match form {
            0 => format!("[unroll] for (uint {i} = 1; {i} <= {count}; {i}++) {{\n{inside}}}\n"),
            1 => format!("for (uint {i} = 1; {i} <= {count}; ++{i}) {{\n{inside}}}\n"),
            2 => format!("{{ uint {i} = 0; do {{\n{i}++;\n{inside}}} while ({i} < {count}); }}\n"),
            3 => format!("[loop] for (uint {i} = 1; {i} <= {varying}; {i} += 1) {{\n{inside}}}\n"),
            _ => format!("{{ uint {i} = 0; while ({i}++ < {varying}) {{\n{inside}}} }}\n"),
        };
        Code::new(text, move |machine| {
            for turn in 1.. {
                machine.0[COUNTERS + level] = turn;
                if turn > if form < 3 { count } else { (limit.run)(machine) % 4 } {
                    break;
                }
                match (body.run)(machine) {
                    Flow::Break => break,
                    Flow::Return(value) => return Flow::Return(value),
                    Flow::Next | Flow::Continue => {}
                }
            }
            Flow::Next
        })
    }

    fn switch(&mut self, depth: u32) -> Code<Flow> {
        let selector = self.of.value(2);
        let mut labels = vec![Some(0), Some(1), Some(2), Some(3), None];
        self.of.random.shuffle(&mut labels);
        labels.truncate(self.of.random.usize(1..=4));
        let (mut text, mut arms) = (format!("switch ({} % 5u) {{\n", selector.text), Vec::new());
        for label in &labels {
            let (Code { text: inside, run }, falls) = (self.breakable(depth.min(2)), self.of.random.u32(..3) == 0);
            text += &label.map_or("default:".to_owned(), |value| format!("case {value}:"));
            text += &format!(" {{\n{inside}}}{}\n", if falls { "" } else { " break;" });
            arms.push(Code::new(String::new(), move |machine| match run(machine) {
                Flow::Next if !falls => Flow::Break,
                flow => flow,
            }));
        }
        Code::new(text + "}\n", move |machine| {
            let find = |selector| labels.iter().position(|&label| label == selector);
            let start = find(Some((selector.run)(machine) % 5)).or(find(None)).unwrap_or(arms.len());
            Some(run_all(&arms[start..], machine)).filter(|&flow| flow != Flow::Break).unwrap_or(Flow::Next)
        })
    }
}
