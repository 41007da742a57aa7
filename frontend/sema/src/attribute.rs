//! Declaration annotations with evaluated arguments: attributes, semantic, register bindings and pack offset.

use crate::{GlobalId, Type};
use hlslc_ast::Name;
use hlslc_support::{Span, Symbol};

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    pub attributes: Vec<Attribute>,
    /// The semantic as spelled in the source, including its index suffix.
    pub semantic: Option<Name>,
    pub registers: Vec<Register>,
    /// The byte offset specified by `packoffset`.
    pub pack_offset: Option<(u32, Span)>,
    pub payload_access: Option<PayloadAccess>,
}

impl Annotations {
    pub fn find_attribute(&self, kind: AttributeKind) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.kind == kind)
    }
}

/// A `register(profile, t3, space1)` binding. Each argument is optional.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub profile: Option<Symbol>,
    /// The lowercase register class letter and the register number.
    pub slot: Option<(char, u32)>,
    pub space: Option<u32>,
    pub span: Span,
}

/// Stage masks of the `read(…)` and `write(…)` qualifiers on a ray payload field. Bits 0 to 3: caller, closest hit,
/// miss, any hit.
#[derive(Clone, Copy, Debug, Default)]
pub struct PayloadAccess {
    pub read: u8,
    pub write: u8,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub kind: AttributeKind,
    /// The evaluated arguments, validated against the argument pattern of `kind`.
    pub arguments: Vec<Argument>,
    pub span: Span,
}

impl Attribute {
    pub fn get_int_argument(&self, index: usize) -> Option<i64> {
        if let Some(&Argument::Int(value)) = self.arguments.get(index) { Some(value) } else { None }
    }

    pub fn get_string_argument(&self, index: usize) -> Option<Symbol> {
        if let Some(&Argument::String(text)) = self.arguments.get(index) { Some(text) } else { None }
    }
}

/// Returns integer argument `index` of `attribute`.
pub fn get_u32_argument(attribute: &Attribute, index: usize) -> Option<u32> {
    attribute.get_int_argument(index).map(|value| value as u32)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Int(i64),
    Float(f64),
    /// A string literal or a parameter name.
    String(Symbol),
    Type(Type),
    /// The type and bit pattern of a scalar constant.
    Constant(Type, u64),
    /// A global variable with no compile-time value, such as a specialization constant.
    Global(GlobalId),
    /// Any other expression, such as an array element used as a clip plane.
    Value(crate::ExprId),
}

bitflags::bitflags! {
    /// The declaration kinds that an attribute applies to.
    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct AttributeTarget: u8 {
        const FUNCTION = 1;
        const PARAMETER = 2;
        const GLOBAL = 4;
        const FIELD = 8;
        const BUFFER = 16;
        const RECORD = 32;
        const LOCAL = 64;
        const TYPEDEF = 128;
        const INTERFACE = 1 | 2 | 8;
        const RESOURCE = 4 | 16;
        const ANY = 255;
    }
}

macro_rules! attributes {
    ($($kind:ident $name:literal $pattern:literal $($site:ident)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum AttributeKind { $($kind),* }

        /// Kind, name, argument pattern and valid targets of each attribute. The pattern has one letter per argument:
        /// `i`nteger, `f`loat, `s`tring, `n`ame, or `v`alue (may be a variable). Arguments after `?` are optional, and
        /// `*` repeats the last argument.
        pub(crate) const ATTRIBUTES: &[(AttributeKind, &str, &str, AttributeTarget)] =
            &[$((AttributeKind::$kind, $name, $pattern, AttributeTarget::empty()$(.union(AttributeTarget::$site))+)),*];
    };
}

attributes! {
    NumThreads "numthreads" "iii" FUNCTION,
    Shader "shader" "s" FUNCTION,
    RootSignature "RootSignature" "s" FUNCTION,
    EarlyDepthStencil "earlydepthstencil" "" FUNCTION,
    ClipPlanes "clipplanes" "v?vvvvv" FUNCTION,
    Domain "domain" "s" FUNCTION,
    Partitioning "partitioning" "s" FUNCTION,
    OutputTopology "outputtopology" "s" FUNCTION,
    OutputControlPoints "outputcontrolpoints" "i" FUNCTION,
    PatchConstantFunc "patchconstantfunc" "s" FUNCTION,
    MaxTessFactor "maxtessfactor" "f" FUNCTION,
    MaxVertexCount "maxvertexcount" "i" FUNCTION,
    Instance "instance" "i" FUNCTION,
    WaveSize "WaveSize" "i?ii" FUNCTION,
    WaveOpsIncludeHelperLanes "WaveOpsIncludeHelperLanes" "" FUNCTION,
    WaveSensitive "wavesensitive" "" FUNCTION | PARAMETER,
    NoInline "noinline" "" FUNCTION,
    NoDiscard "nodiscard" "?s" FUNCTION | RECORD,
    Experimental "experimental" "ss" FUNCTION,
    NodeLaunch "NodeLaunch" "s" FUNCTION,
    NodeIsProgramEntry "NodeIsProgramEntry" "" FUNCTION,
    NodeId "NodeID" "s?i" FUNCTION | PARAMETER,
    NodeLocalRootArgumentsTableIndex "NodeLocalRootArgumentsTableIndex" "i" FUNCTION,
    NodeShareInputOf "NodeShareInputOf" "s?i" FUNCTION,
    NodeDispatchGrid "NodeDispatchGrid" "iii" FUNCTION,
    NodeMaxDispatchGrid "NodeMaxDispatchGrid" "iii" FUNCTION,
    NodeMaxRecursionDepth "NodeMaxRecursionDepth" "i" FUNCTION,
    NodeTrackRwInputSharing "NodeTrackRWInputSharing" "" RECORD,
    NodeArraySize "NodeArraySize" "i" PARAMETER,
    MaxRecords "MaxRecords" "i" PARAMETER,
    MaxRecordsSharedWith "MaxRecordsSharedWith" "n" PARAMETER,
    AllowSparseNodes "AllowSparseNodes" "" PARAMETER,
    UnboundedSparseNodes "UnboundedSparseNodes" "" PARAMETER,
    RayPayload "raypayload" "" RECORD,
    VkBinding "vk::binding" "i?i" RESOURCE,
    VkCounterBinding "vk::counter_binding" "i" GLOBAL,
    VkLocation "vk::location" "i" INTERFACE,
    VkIndex "vk::index" "i" INTERFACE,
    VkBuiltIn "vk::builtin" "s" INTERFACE,
    VkOffset "vk::offset" "i" FIELD | GLOBAL,
    VkPushConstant "vk::push_constant" "" GLOBAL,
    VkConstantId "vk::constant_id" "i" GLOBAL,
    VkInputAttachmentIndex "vk::input_attachment_index" "i" GLOBAL,
    VkCombinedImageSampler "vk::combinedImageSampler" "" GLOBAL,
    VkImageFormat "vk::image_format" "s" GLOBAL | FIELD | LOCAL | PARAMETER,
    VkShaderRecordNv "vk::shader_record_nv" "" RESOURCE,
    VkShaderRecordExt "vk::shader_record_ext" "" RESOURCE,
    VkPostDepthCoverage "vk::post_depth_coverage" "" FUNCTION,
    VkEarlyAndLateTests "vk::early_and_late_tests" "" FUNCTION,
    VkDepthUnchanged "vk::depth_unchanged" "" FUNCTION,
    VkStencilRefUnchangedFront "vk::stencil_ref_unchanged_front" "" FUNCTION,
    VkStencilRefGreaterEqualFront "vk::stencil_ref_greater_equal_front" "" FUNCTION,
    VkStencilRefLessEqualFront "vk::stencil_ref_less_equal_front" "" FUNCTION,
    VkStencilRefUnchangedBack "vk::stencil_ref_unchanged_back" "" FUNCTION,
    VkStencilRefGreaterEqualBack "vk::stencil_ref_greater_equal_back" "" FUNCTION,
    VkStencilRefLessEqualBack "vk::stencil_ref_less_equal_back" "" FUNCTION,
    VkAliasedPointer "vk::aliased_pointer" "" ANY,
    VkSpvExecutionMode "vk::spvexecutionmode" "i" FUNCTION,
    VkExtCapability "vk::ext_capability" "i" ANY,
    VkExtExtension "vk::ext_extension" "s" ANY,
    VkExtInstruction "vk::ext_instruction" "i?s" FUNCTION,
    VkExtDecorate "vk::ext_decorate" "i?i*" ANY,
    VkExtDecorateId "vk::ext_decorate_id" "i?v*" ANY,
    VkExtDecorateString "vk::ext_decorate_string" "i?s*" ANY,
    VkExtStorageClass "vk::ext_storage_class" "i" ANY,
    VkExtBuiltinInput "vk::ext_builtin_input" "i" GLOBAL,
    VkExtBuiltinOutput "vk::ext_builtin_output" "i" GLOBAL,
    VkExtReference "vk::ext_reference" "" PARAMETER,
    VkExtLiteral "vk::ext_literal" "" PARAMETER,
    VkExtTypeDef "vk::ext_type_def" "ii" FUNCTION,
}

impl AttributeKind {
    pub fn name(self) -> &'static str {
        ATTRIBUTES[self as usize].1
    }
}
