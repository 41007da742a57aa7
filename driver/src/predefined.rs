//! The macros that DXC predefines. They are computed on first reference, so they add no startup cost.

use crate::{Options, Stage, Target};

/// One macro per line: its name without the `__` prefix, a space, and its body.
const CONSTANT_MACROS: &str = r#"hlsl_dx_compiler 1
hlslc__ 1
DXC_VERSION_MAJOR 1
DXC_VERSION_MINOR 9
DXC_VERSION_RELEASE 0
DXC_VERSION_COMMITS 5000
SHADER_STAGE_PIXEL 0
SHADER_STAGE_VERTEX 1
SHADER_STAGE_GEOMETRY 2
SHADER_STAGE_HULL 3
SHADER_STAGE_DOMAIN 4
SHADER_STAGE_COMPUTE 5
SHADER_STAGE_LIBRARY 6
SHADER_STAGE_MESH 13
SHADER_STAGE_AMPLIFICATION 14
SHADER_TARGET_MAJOR 6
DATE__ "Jan  1 1970"
TIME__ "00:00:00"
TIMESTAMP__ "Thu Jan  1 00:00:00 1970"
llvm__ 1
clang__ 1
clang_major__ 3
clang_minor__ 7
clang_patchlevel__ 0
clang_version__ "3.7"
VERSION__ "4.2.1 Compatible hlslc"
GNUC__ 4
GNUC_MINOR__ 2
GNUC_PATCHLEVEL__ 1
GXX_ABI_VERSION 1002
BYTE_ORDER__ 1234
LITTLE_ENDIAN__ 1
ORDER_LITTLE_ENDIAN__ 1234
ORDER_BIG_ENDIAN__ 4321
ORDER_PDP_ENDIAN__ 3412
FLT_RADIX__ 2"#;

/// The `__FLT_…__` and `__DBL_…__` macros, one per line: the property name, the float body and the double body.
const FLOATING_POINT_MACROS: &str = "DECIMAL_DIG 9 17
DENORM_MIN 1.40129846e-45F 4.9406564584124654e-324
DIG 6 15
EPSILON 1.19209290e-7F 2.2204460492503131e-16
HAS_DENORM 1 1
HAS_INFINITY 1 1
HAS_QUIET_NAN 1 1
MANT_DIG 24 53
MAX 3.40282347e+38F 1.7976931348623157e+308
MAX_10_EXP 38 308
MAX_EXP 128 1024
MIN 1.17549435e-38F 2.2250738585072014e-308
MIN_10_EXP (-37) (-307)
MIN_EXP (-125) (-1021)";

fn find_table_entry<'a>(table: &'a str, name: &str) -> Option<&'a str> {
    table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
}

fn find_floating_point_macro(name: &str) -> Option<&'static str> {
    let (ty, property) = name.strip_suffix("__")?.split_once('_')?;
    let column = ["FLT", "DBL"].iter().position(|&prefix| prefix == ty)?;
    find_table_entry(FLOATING_POINT_MACROS, property)?.split(' ').nth(column)
}

/// Returns the body of the macro `name` if it is predefined.
pub(crate) fn get_macro_body(name: &str, options: &Options) -> Option<String> {
    let name = name.strip_prefix("__")?;
    let is_spirv = options.target == Target::Spirv;
    let number = match name {
        "HLSL_VERSION" => [2016, 2017, 2018, 2021, 2029][options.language as usize],
        "HLSL_ENABLE_16_BIT" if options.enable_16bit_types => 1,
        "SHADER_TARGET_STAGE" => options.profile.map_or(Stage::Library, |profile| profile.stage) as u32,
        "SHADER_TARGET_MINOR" => options.profile.map_or(0, |profile| profile.minor.into()),
        "spirv__" | "SPIRV_MAJOR_VERSION__" if is_spirv => 1,
        "SPIRV_MINOR_VERSION__" if is_spirv => options.spirv.target_env.minor_version(),
        _ => {
            return find_table_entry(CONSTANT_MACROS, name)
                .or_else(|| find_floating_point_macro(name))
                .map(str::to_owned);
        }
    };
    Some(number.to_string())
}
