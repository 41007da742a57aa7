//! Random integer expressions under random branch conditions, as IR text, which no builder has simplified.

use crate::random::Random;
use hlslc_ir::{Scalar, fold};

const INTEGER_TYPES: [Scalar; 6] = [Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];
const BINARY_OPS: [&str; 9] = ["Add", "Sub", "Mul", "And", "And", "Or", "Xor", "Min", "Max"];
const COMPARISONS: [&str; 6] = ["Eq", "Ne", "Lt", "Le", "Gt", "Ge"];

struct Generator {
    random: Random,
    /// 1 for scalars, or the width of all vectors.
    width: usize,
    lines: Vec<String>,
    /// The name and component type of each value so far.
    values: Vec<(String, Scalar)>,
}

impl Generator {
    fn format_type(&self, scalar: Scalar) -> String {
        if self.width == 1 { scalar.name().to_owned() } else { format!("{}x{}", scalar.name(), self.width) }
    }

    fn format_constant(&self, scalar: Scalar, bits: u64) -> String {
        let literal = format!("{}{}", fold::to_integer(scalar, fold::truncate_bits(scalar, bits)), scalar.name());
        if self.width == 1 {
            return literal;
        }
        format!("{}{{{}}}", self.format_type(scalar), vec![literal; self.width].join(", "))
    }

    /// Appends `instruction`, which starts with its type if it has one, and returns its name.
    fn append_line(&mut self, instruction: String) -> String {
        let name = format!("%{}", self.lines.len());
        self.lines.push(format!("{name}{instruction}\n"));
        name
    }

    fn emit_value(&mut self, scalar: Scalar, operation: String) -> String {
        let name = self.append_line(format!(": {} = {operation}", self.format_type(scalar)));
        self.values.push((name.clone(), scalar));
        name
    }

    fn generate_constant(&mut self, scalar: Scalar) -> String {
        let bits = self.random.generate_boundary_value();
        self.format_constant(scalar, bits)
    }

    /// Returns one of the most recent values, converted to `scalar`.
    fn choose_value(&mut self, scalar: Scalar) -> String {
        let distance = self.random.choose_item(&[0, 0, 0, 1, 1, 2, 3, 6]).min(self.values.len() - 1);
        let (name, source_type) = self.values[self.values.len() - 1 - distance].clone();
        if source_type == scalar { name } else { self.emit_value(scalar, format!("Convert {name}")) }
    }

    fn generate_operand(&mut self, scalar: Scalar) -> String {
        if self.random.generate_below(3) == 0 { self.choose_value(scalar) } else { self.generate_constant(scalar) }
    }

    fn generate_comparison(&mut self, scalar: Scalar, left: &str) -> String {
        let op = self.random.choose_item(&COMPARISONS);
        let right = self.generate_operand(scalar);
        self.emit_value(Scalar::Bool, format!("{op} {left}, {right}"))
    }

    fn generate_instruction(&mut self, scalar: Scalar) {
        let value = self.choose_value(scalar);
        let operation = match self.random.generate_below(12) {
            0 => format!("{} {value}", self.random.choose_item(&["Neg", "Not", "Abs"])),
            1 | 2 => {
                let count = self.random.choose_item(&[0, 1, 2, 4, 8, 15, scalar.get_bit_width() - 1]);
                format!(
                    "{} {value}, {}",
                    self.random.choose_item(&["Shl", "Shr"]),
                    self.format_constant(scalar, count.into())
                )
            }
            3 => {
                let divisor = self.random.choose_item(&[1, 2, 3, 4, 7, 256, !0, !3]);
                format!(
                    "{} {value}, {}",
                    self.random.choose_item(&["Div", "Rem"]),
                    self.format_constant(scalar, divisor)
                )
            }
            4 => {
                let condition = self.generate_comparison(scalar, &value);
                format!("Select {condition}, {}, {}", self.generate_operand(scalar), self.generate_operand(scalar))
            }
            5 => format!("Sub {}, {value}", self.generate_operand(scalar)),
            6 if self.width == 1 => return self.generate_early_return(scalar, &value),
            _ => format!("{} {value}, {}", self.random.choose_item(&BINARY_OPS), self.generate_operand(scalar)),
        };
        self.emit_value(scalar, operation);
    }

    /// Returns early on a comparison of `value`, and then compares `value` again.
    fn generate_early_return(&mut self, scalar: Scalar, value: &str) {
        let condition = self.generate_comparison(scalar, value);
        let header = self.append_line(format!(" = If {condition}"));
        let exit = self.append_line(format!(" = Exit {header}"));
        self.append_line(" = Else".to_owned());
        self.append_line(format!(" = Return {}u64", self.lines.len()));
        self.append_line(format!(" = End {exit}"));
        self.generate_comparison(scalar, value);
    }
}

/// Returns a function of two integers whose result is a hash of every value that it computes.
pub fn generate_function(seed: u64) -> String {
    let mut random = Random::new(seed);
    let width = random.choose_item(&[1, 1, 2]);
    let main_type = random.choose_item(&INTEGER_TYPES);
    let mut generator = Generator { random, width, lines: Vec::new(), values: Vec::new() };
    for index in 0..2 {
        generator.emit_value(main_type, format!("Parameter #{index}"));
    }
    for _ in 0..16 {
        let other_type = generator.random.choose_item(&INTEGER_TYPES);
        let scalar = generator.random.choose_item(&[main_type, main_type, main_type, other_type]);
        generator.generate_instruction(scalar);
    }
    let factor = generator.format_constant(Scalar::U64, 1_000_003);
    let mut hash = factor.clone();
    for (name, _) in generator.values.clone() {
        let wide = generator.emit_value(Scalar::U64, format!("Convert {name}"));
        hash = generator.emit_value(Scalar::U64, format!("Mad {hash}, {factor}, {wide}"));
    }
    generator.append_line(format!(" = Return {hash}"));
    let parameter_type = generator.format_type(main_type);
    let result_type = generator.format_type(Scalar::U64);
    format!("export f({parameter_type}, {parameter_type}) -> {result_type} {{\n{}}}\n", generator.lines.concat())
}
