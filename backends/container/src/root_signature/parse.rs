//! Parser for the root signature grammar.

use super::names::{self, KeywordTable};
use super::{
    APPEND, Parameter, Range, RangeType, Result, RootSignature, StaticSampler, UNBOUNDED, Version, Visibility,
};
use logos::Logos;

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\v\f]+")]
enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Identifier,
    #[regex(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fF]?")]
    Number,
    #[regex("[(),=|]")]
    Punctuation,
}

const RANGE_TYPES: KeywordTable<RangeType> = KeywordTable(
    "",
    &[("SRV", RangeType::Srv), ("UAV", RangeType::Uav), ("CBV", RangeType::Cbv), ("Sampler", RangeType::Sampler)],
);

const SAMPLER_FIELDS: [&str; 10] = [
    "filter",
    "addressU",
    "addressV",
    "addressW",
    "mipLODBias",
    "maxAnisotropy",
    "comparisonFunc",
    "borderColor",
    "minLOD",
    "maxLOD",
];
/// The default value of each of `SAMPLER_FIELDS`: anisotropic filter, wrap addressing, no LOD bias, anisotropy 16,
/// less-or-equal comparison, opaque white border and an unclamped LOD range.
const DEFAULT_SAMPLER: [u32; 10] = [0x55, 1, 1, 1, 0, 16, 4, 2, 0, f32::MAX.to_bits()];

/// The parsed arguments of a clause.
struct Arguments {
    range: Range,
    visibility: Visibility,
    constant_count: Option<u32>,
    sampler: [u32; 10],
    ranges: Vec<Range>,
}

/// The kinds of clause that have arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    Constants,
    Descriptor,
    Table,
    TableRange,
    StaticSampler,
}

struct Parser<'a> {
    lexer: logos::Lexer<'a, Token>,
    /// The text of the lookahead token; empty at end of input.
    lookahead: &'a str,
    version: Version,
}

pub(super) fn parse_root_signature(text: &str, version: Version) -> Result<RootSignature> {
    let mut parser = Parser { lexer: Token::lexer(text), lookahead: "", version };
    let mut signature = RootSignature { version, ..RootSignature::default() };
    let mut flags = None;
    parser.consume_token();
    while !parser.lookahead.is_empty() {
        if parser.consume_if("RootFlags") {
            parser.expect_token("(")?;
            if flags.replace(parser.parse_flags(&names::ROOT_FLAGS)?).is_some() {
                return Err("'RootFlags' cannot be specified more than once".into());
            }
            parser.expect_token(")")?;
        } else {
            parser.parse_parameter(&mut signature)?;
        }
        if !parser.lookahead.is_empty() {
            parser.expect_token(",")?;
        }
    }
    signature.flags = flags.unwrap_or(0);
    Ok(signature)
}

impl<'a> Parser<'a> {
    fn consume_token(&mut self) -> &'a str {
        let next = self.lexer.next().map_or("", |_| self.lexer.slice());
        std::mem::replace(&mut self.lookahead, next)
    }

    fn consume_if(&mut self, text: &str) -> bool {
        self.lookahead.eq_ignore_ascii_case(text) && !self.consume_token().is_empty()
    }

    fn format_unexpected_token(&self, expected: &str) -> String {
        match self.lookahead {
            "" => format!("expected {expected}, found end of input"),
            found => format!("expected {expected}, found '{found}'"),
        }
    }

    /// Consumes the lookahead token if `read` accepts it; otherwise reports `expected` as missing.
    fn parse_token<T>(&mut self, expected: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let value = read(self.lookahead).ok_or_else(|| self.format_unexpected_token(expected))?;
        self.consume_token();
        Ok(value)
    }

    fn expect_token(&mut self, text: &str) -> Result<()> {
        if self.consume_if(text) { Ok(()) } else { Err(self.format_unexpected_token(&format!("'{text}'"))) }
    }

    fn parse_u32(&mut self) -> Result<u32> {
        self.parse_token("an unsigned 32-bit integer", |text| text.parse().ok())
    }

    fn parse_float(&mut self) -> Result<u32> {
        let read = |text: &str| text.trim_end_matches(['f', 'F']).parse::<f64>().ok();
        self.parse_token("a 32-bit float", |text| {
            read(text).map(|value| value as f32).filter(|value| value.is_finite()).map(f32::to_bits)
        })
    }

    fn parse_keyword<T: Copy>(&mut self, names: &KeywordTable<T>) -> Result<T> {
        let value = names.find_value(self.lookahead);
        let value = value
            .ok_or_else(|| self.format_unexpected_token(&format!("a value such as {}{}", names.0, names.1[0].0)))?;
        self.consume_token();
        Ok(value)
    }

    fn parse_flags(&mut self, names: &KeywordTable) -> Result<u32> {
        if self.consume_if("0") {
            return Ok(0);
        }
        let mut flags = self.parse_keyword(names)?;
        while self.consume_if("|") {
            flags |= self.parse_keyword(names)?;
        }
        Ok(flags)
    }

    fn parse_parameter(&mut self, signature: &mut RootSignature) -> Result<()> {
        let (clause, kind) = match RANGE_TYPES.find_value(self.lookahead) {
            Some(kind) if kind != RangeType::Sampler => (Clause::Descriptor, kind),
            _ if self.lookahead.eq_ignore_ascii_case("RootConstants") => (Clause::Constants, RangeType::Cbv),
            _ if self.lookahead.eq_ignore_ascii_case("DescriptorTable") => (Clause::Table, RangeType::Srv),
            _ if self.lookahead.eq_ignore_ascii_case("StaticSampler") => (Clause::StaticSampler, RangeType::Sampler),
            _ => {
                return Err(self.format_unexpected_token(
                    "RootFlags, RootConstants, CBV, SRV, UAV, DescriptorTable or StaticSampler",
                ));
            }
        };
        let Arguments { range, visibility, constant_count: values, sampler, ranges } =
            self.parse_clause(clause, kind)?;
        let parameter = match clause {
            Clause::StaticSampler => {
                signature.samplers.push((StaticSampler { state: sampler, range }, visibility));
                return Ok(());
            }
            Clause::Constants => {
                Parameter::Constants(range, values.ok_or("'RootConstants' requires a 'num32BitConstants' argument")?)
            }
            Clause::Table => Parameter::Table(ranges),
            Clause::Descriptor | Clause::TableRange => Parameter::Descriptor(range),
        };
        signature.parameters.push((parameter, visibility));
        Ok(())
    }

    /// Parses a clause from its keyword to its closing parenthesis.
    fn parse_clause(&mut self, clause: Clause, kind: RangeType) -> Result<Arguments> {
        let title = self.consume_token();
        let letter = ["t", "u", "b", "s"][kind as usize];
        let range = Range { kind, count: 1, register: 0, space: 0, flags: 0, offset: APPEND };
        let mut arguments = Arguments {
            range,
            visibility: Visibility::All,
            constant_count: None,
            sampler: DEFAULT_SAMPLER,
            ranges: Vec::new(),
        };
        let mut seen = Vec::new();
        self.expect_token("(")?;
        loop {
            let register = names::strip_prefix(self.lookahead, letter).and_then(|digits| digits.parse().ok());
            let name = match (register, RANGE_TYPES.find_value(self.lookahead)) {
                (_, Some(kind)) if clause == Clause::Table => {
                    arguments.ranges.push(self.parse_clause(Clause::TableRange, kind)?.range);
                    None
                }
                (Some(register), _) if clause != Clause::Table => {
                    arguments.range.register = register;
                    self.consume_token();
                    Some("the register")
                }
                _ => Some(self.parse_named_argument(clause, title, &mut arguments)?),
            };
            if let Some(name) = name.filter(|name| seen.contains(name)) {
                return Err(format!("{name} is specified more than once in '{title}'"));
            }
            seen.extend(name);
            if !self.consume_if(",") {
                break;
            }
        }
        self.expect_token(")")?;
        if clause == Clause::Table || seen.contains(&"the register") {
            Ok(arguments)
        } else {
            Err(format!("'{title}' requires a register argument such as '{letter}0'"))
        }
    }

    /// Parses `name = value` into `arguments` and returns the name.
    fn parse_named_argument(&mut self, clause: Clause, title: &str, arguments: &mut Arguments) -> Result<&'static str> {
        let (common, specific): (&[&str], &[&str]) = match clause {
            Clause::Constants => (&["space", "visibility"], &["num32BitConstants"]),
            Clause::Descriptor => (&["space", "visibility"], &["flags"]),
            Clause::StaticSampler => (&["space", "visibility"], &SAMPLER_FIELDS),
            Clause::Table => (&["visibility"], &[]),
            Clause::TableRange => (&["space"], &["numDescriptors", "offset", "flags"]),
        };
        let name = common.iter().chain(specific).find(|name| name.eq_ignore_ascii_case(self.lookahead));
        let name = *name.ok_or_else(|| self.format_unexpected_token(&format!("an argument of {title}")))?;
        self.consume_token();
        self.expect_token("=")?;
        match name {
            "space" => arguments.range.space = self.parse_u32()?,
            "visibility" => arguments.visibility = self.parse_keyword(&names::VISIBILITIES)?,
            "num32BitConstants" => arguments.constant_count = Some(self.parse_u32()?),
            "numDescriptors" => {
                arguments.range.count = if self.consume_if("unbounded") { UNBOUNDED } else { self.parse_u32()? }
            }
            "offset" if self.consume_if("DESCRIPTOR_RANGE_OFFSET_APPEND") => {}
            "offset" => arguments.range.offset = self.parse_u32()?,
            "flags" if self.version == Version::V1_0 => {
                return Err(format!(
                    "descriptor flags require root signature version 1.1, but '{title}' has them in version 1.0"
                ));
            }
            "flags" if clause == Clause::Descriptor => {
                arguments.range.flags = self.parse_flags(&names::DESCRIPTOR_FLAGS)?
            }
            "flags" => arguments.range.flags = self.parse_flags(&names::RANGE_FLAGS)?,
            _ => {
                arguments.sampler[specific.iter().take_while(|field| **field != name).count()] =
                    self.parse_sampler_field(name)?
            }
        }
        Ok(name)
    }

    fn parse_sampler_field(&mut self, name: &str) -> Result<u32> {
        match name {
            "filter" => self.parse_token("a filter such as FILTER_ANISOTROPIC", names::parse_filter),
            "addressU" | "addressV" | "addressW" => self.parse_keyword(&names::ADDRESS_MODES),
            "maxAnisotropy" => self.parse_u32(),
            "comparisonFunc" => self.parse_keyword(&names::COMPARISONS),
            "borderColor" => self.parse_keyword(&names::BORDER_COLORS),
            _ => self.parse_float(),
        }
    }
}
