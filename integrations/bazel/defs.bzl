"""Rules that compile HLSL with hlslc.

An action's inputs are the compiler, the source and the declared headers. It has no environment and no absolute path,
and hlslc's output depends on nothing else, so remote execution and shared caches are safe.
"""

HlslInfo = provider(
    doc = "Headers that shaders may include.",
    fields = {"headers": "depset of files", "includes": "depset of folders for -I"},
)

def _merge(ctx):
    package = [part for part in [ctx.label.workspace_root, ctx.label.package] if part]
    folders = ["/".join(package + [folder]) for folder in ctx.attr.includes]
    if any([not header.is_source for header in ctx.files.hdrs]):
        folders += [ctx.bin_dir.path + "/" + folder for folder in folders]
    return HlslInfo(
        headers = depset(ctx.files.hdrs, transitive = [dep[HlslInfo].headers for dep in ctx.attr.deps]),
        includes = depset(folders, transitive = [dep[HlslInfo].includes for dep in ctx.attr.deps], order = "preorder"),
    )

_HEADER_ATTRIBUTES = {
    "hdrs": attr.label_list(allow_files = True, doc = "Files that may be included."),
    "includes": attr.string_list(doc = "Include directories, relative to this package."),
    "deps": attr.label_list(providers = [HlslInfo], doc = "Header libraries that this target depends on."),
}

def _library(ctx):
    return [_merge(ctx)]

hlsl_library = rule(implementation = _library, attrs = _HEADER_ATTRIBUTES, doc = "A set of headers.")

def _shader(ctx):
    info = _merge(ctx)
    output = ctx.actions.declare_file(ctx.label.name + (".spv" if ctx.attr.spirv else ".dxil"))
    arguments = ctx.actions.args()
    arguments.add_all(["-T", ctx.attr.profile, "-E", ctx.attr.entry] + (["-spirv"] if ctx.attr.spirv else []))
    arguments.add_all(ctx.attr.defines, before_each = "-D")
    arguments.add_all(info.includes, before_each = "-I")
    arguments.add_all(ctx.attr.flags + [ctx.file.src, "-Fo", output])
    ctx.actions.run(
        executable = ctx.executable.compiler,
        arguments = [arguments],
        inputs = depset([ctx.file.src], transitive = [info.headers]),
        outputs = [output],
        mnemonic = "HlslCompile",
        progress_message = "Compiling shader " + output.short_path,
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

hlsl_shader = rule(
    implementation = _shader,
    doc = "Compiles one entry point or library to NAME.dxil or NAME.spv.",
    attrs = dict(
        _HEADER_ATTRIBUTES,
        src = attr.label(mandatory = True, allow_single_file = True),
        compiler = attr.label(mandatory = True, allow_files = True, executable = True, cfg = "exec", doc = "The compiler."),
        profile = attr.string(mandatory = True, doc = "The target profile (-T)."),
        entry = attr.string(default = "main"),
        spirv = attr.bool(),
        defines = attr.string_list(doc = "Macro definitions, as NAME or NAME=BODY."),
        flags = attr.string_list(doc = "Additional compiler flags."),
    ),
)
