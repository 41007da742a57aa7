//! The DXC flags that are ignored or unsupported. The help text of each flag gives the reason.

use super::{Flag, define_ignored, define_unsupported};

const NO_LLVM: &str = "it configures LLVM passes, which hlslc does not use";
const NO_SPIRV_OPT: &str = "it configures spirv-opt, which hlslc replaces with its own passes";
const RELAXED_BY_DEFAULT: &str = "fast-math is enabled unless 'precise' or -Gis disables it";
const REWRITER: &str = "it is an option of DXC's source rewriter";
const LISTING_STYLE: &str = "the disassembly format is fixed";
const CLANG_INTERNALS: &str = "it dumps Clang or LLVM internals; use --emit ir";

pub(super) const IGNORED: &[Flag] = &[
    define_ignored("nologo|verbose|v", "there is no banner or verbose output"),
    define_ignored("Vd", "validation rules are checked on the source, and outputs are always signed"),
    define_ignored("Ges", "strict mode is the default"),
    define_ignored(
        "Qunused-arguments|all-warnings",
        "unused arguments are never reported, and all warnings are enabled by default",
    ),
    define_ignored("enable_unbounded_descriptor_tables", "unbounded descriptor tables are always enabled"),
    define_ignored("Cc|Ni|No|Lx", LISTING_STYLE),
    define_ignored("fdiagnostics-show-option|fno-diagnostics-show-option", "warnings always include their option name"),
    define_ignored("fdiagnostics-show-category=KIND", "diagnostics have no categories"),
    define_ignored("ferror-limit=N", "the limit is fixed"),
    define_ignored("fconstexpr-depth|fconstexpr-steps|fconstexpr-backtrace-limit=N", "the limits are fixed"),
    define_ignored("funsafe-math-optimizations|fassociative-math|ffinite-math-only", RELAXED_BY_DEFAULT),
    define_ignored("fno-honor-nans|fno-honor-infinities", RELAXED_BY_DEFAULT),
    define_ignored("no-legacy-cbuf-layout|not_use_legacy_cbuf_load", "DXC ignores it too"),
    define_ignored(
        "enable-lifetime-markers|disable-lifetime-markers|force-zero-store-lifetimes",
        "lifetime markers are never emitted",
    ),
    define_ignored("fnew-inlining-behavior|fdisable-loc-tracking|preserve-intermediate-values", NO_LLVM),
    define_ignored("opt-enable|opt-disable|memdep-block-scan-limit NAME", NO_LLVM),
    define_ignored("opt-select NAME VALUE", NO_LLVM),
    define_ignored("ignore-opt-semdefs", "there are no semantic defines"),
    define_ignored("ignore-semdef|override-semdef NAME", "there are no semantic defines"),
    define_ignored("disable-exception-handling", "there are no exceptions"),
    define_ignored(
        "Qkeep_reflect_in_dxil|Qstrip_reflect_from_dxil",
        "reflection data is always in a separate container part",
    ),
    define_ignored("Qsource_in_debug_module", "the debug module always contains the sources"),
    define_ignored("Oconfig=PASSES", NO_SPIRV_OPT),
    define_ignored("fspv-reduce-load-size|fspv-fix-func-call-arguments", NO_SPIRV_OPT),
    define_ignored("fspv-use-emulated-heap", "descriptor heaps are always arrays of descriptors"),
];

pub(super) const UNSUPPORTED: &[Flag] = &[
    define_unsupported(
        "ast-dump|ast-dump-implicit|fcgl|Odump|fspv-print-all|print-before-all|print-after-all",
        CLANG_INTERNALS,
    ),
    define_unsupported("print-before|print-after PASS", CLANG_INTERNALS),
    define_unsupported("Fx FILE", "use -Fc"),
    define_unsupported("ftime-trace<=FILE>", "use -ftime-report"),
    define_unsupported("verify", "use 'hlslc test' to check diagnostics"),
    define_unsupported("recompile", "recompile from the source file"),
    define_unsupported("metal", "use --emit msl"),
    define_unsupported("external|external-fn NAME", "hlslc does not load external compilers"),
    define_unsupported("skip-serialization", "there is no LLVM module to return"),
    define_unsupported("import-binding-table|binding-table-define NAME", "assign a register to each resource"),
    define_unsupported("precise-output SEMANTIC", "declare the output 'precise'"),
    define_unsupported("flimited-precision=BITS", "use min16float or half"),
    define_unsupported(
        "fno-reciprocal-math|fno-associative-math|fno-unsafe-math-optimizations",
        "use -Gis or 'precise'",
    ),
    define_unsupported("fsigned-zeros|fhonor-nans|fhonor-infinities|fno-finite-math-only", "use -Gis or 'precise'"),
    define_unsupported("Qpdb_in_private", "use -Qembed_debug or -Fd"),
    define_unsupported("fspv-use-descriptor-heap", "descriptor heaps are arrays of descriptors"),
    define_unsupported("unchanged|skip-fn-body|skip-static|global-extern-by-default|keep-user-macro", REWRITER),
    define_unsupported(
        "extract-entry-uniforms|remove-unused-globals|remove-unused-functions|line-directive|decl-global-cb",
        REWRITER,
    ),
];
