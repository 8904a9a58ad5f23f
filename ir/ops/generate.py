#!/usr/bin/env python3
"""Writes src/generated/ from the Khronos SPIR-V grammar.

Usage: generate.py DIR, where DIR is include/spirv/unified1 of SPIRV-Headers.
"""
import json
import sys
import textwrap
from pathlib import Path

# Lowered I/O: base, component, offset and vertex.
SLOT = "Decoration LiteralInteger IdRef IdRef?"
# IR-only operations: name, whether there is a result, operands.
IR_ONLY_OPS = [
    ("DerefVar", True, "IdRef"),
    ("DerefStruct", True, "IdRef LiteralInteger"),
    ("DerefArray", True, "IdRef IdRef"),
    ("DerefWildcard", True, "IdRef"),
    ("DerefPtrAsArray", True, "IdRef IdRef"),
    ("DerefCast", True, "IdRef"),
    ("ParallelCopy", False, "PairIdRefIdRef*"),
    ("Register", True, ""),
    ("RegisterElement", True, "IdRef IdRef"),
    ("LoadInput", True, SLOT),
    ("LoadInputAtCentroid", True, SLOT),
    ("LoadInputAtSample", True, f"IdRef {SLOT}"),
    ("LoadInputAtOffset", True, f"IdRef {SLOT}"),
    ("LoadOutput", True, SLOT),
    ("StoreOutput", False, f"IdRef {SLOT}"),
    ("CustomPure", True, "LiteralString IdRef*"),
    ("CustomRead", True, "LiteralString IdRef*"),
    ("CustomImpure", True, "LiteralString IdRef*"),
]
NEWTYPES = """Capability StorageClass Decoration BuiltIn ExecutionModel ExecutionMode AddressingModel MemoryModel
    Dim Scope GroupOperation ImageFormat MemoryAccess MemorySemantics ImageOperands FunctionControl LoopControl
    SelectionControl FPFastMathMode""".split()
# Import name (a prefix where it ends in a dot) and grammar file.
SETS = [
    ("DebugInfo", "debuginfo"),
    ("OpenCL.DebugInfo.100", "opencl.debuginfo.100"),
    ("OpenCL.std", "opencl.std.100"),
    ("SPV_AMD_gcn_shader", "spv-amd-gcn-shader"),
    ("SPV_AMD_shader_ballot", "spv-amd-shader-ballot"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "spv-amd-shader-explicit-vertex-parameter"),
    ("SPV_AMD_shader_trinary_minmax", "spv-amd-shader-trinary-minmax"),
    ("Arm.MotionEngine.100", "arm.motion-engine.100"),
    ("TOSA.001000.1", "tosa.001000.1"),
    ("NonSemantic.Shader.DebugInfo.", "nonsemantic.shader.debuginfo"),
    ("NonSemantic.DebugPrintf", "nonsemantic.debugprintf"),
    ("NonSemantic.DebugBreak", "nonsemantic.debugbreak"),
]
# Extensions that add no instruction and no enumerant, so that no grammar file lists them.
UNLISTED_EXTENSIONS = ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_int16", "SPV_KHR_non_semantic_info"]
RESULT_KINDS = ("IdResult", "IdResultType")


def load_grammar(name):
    return json.loads((Path(sys.argv[1]) / f"{name}.grammar.json").read_text())


def wrap_items(items):
    """Fills lines with items, breaking only between them."""
    text = " ".join(item.replace(" ", "\0") for item in items)
    lines = textwrap.wrap(text, 116, break_long_words=False, break_on_hyphens=False)
    return "".join(f"    {line}\n" for line in lines).replace("\0", " ")


class SpecLists:
    """Numbers the distinct operand lists, so that each is written once."""

    def __init__(self):
        self.numbers = {}

    def get_name(self, operands):
        key = tuple((o["kind"], o.get("quantifier", "")) for o in operands if o["kind"] not in RESULT_KINDS)
        return f"S{self.numbers.setdefault(key, len(self.numbers))}"

    def format_source(self):
        constructors = {"": "one", "?": "optional", "*": "many"}
        lines = ["use crate::{OperandKind::*, OperandSpec, operand::{make_optional_spec as optional, make_repeated_spec as many, make_required_spec as one}};\n"]
        for key, number in self.numbers.items():
            specs = ", ".join(f"{constructors[quantifier]}({kind})" for kind, quantifier in key)
            lines.append(f"pub(super) const S{number}: &[OperandSpec] = &[{specs}];")
        return "\n".join(lines) + "\n"


def generate_lookup_table(name, numbers, ops):
    """A table from instruction number to opcode, in pages of 64 so that gaps take no memory."""
    by_number = dict(zip(numbers, ops))
    pages = sorted({number // 64 for number in numbers})
    index = [pages.index(page) + 1 if page in pages else 0 for page in range(pages[-1] + 1)]
    text = f"pub(crate) static {name}_PAGE: [u8; {len(index)}] = [\n{wrap_items(f'{page},' for page in index)}];\n"
    text += f"pub(crate) static {name}: [[Option<Op>; 64]; {len(pages) + 1}] = [[None; 64], "
    for page in pages:
        slots = (by_number.get(page * 64 + slot) for slot in range(64))
        text += "[\n" + wrap_items(f"Some({op})," if op else "None," for op in slots) + "], "
    return text + "];\n"


def generate_opcodes(core, glsl, specs):
    rows = [(i["opname"][2:], f"Core({i['opcode']})", i.get("operands", [])) for i in core]
    result = [{"kind": kind} for kind in RESULT_KINDS]
    rows += [(i["opname"], f"Glsl({i['opcode']})", result + i["operands"]) for i in glsl]
    for name, has_result, operands in IR_ONLY_OPS:
        listed = [{"kind": o.rstrip("*?"), "quantifier": o[len(o.rstrip("*?")) :]} for o in operands.split()]
        rows.append((name, "IrOnly", result * has_result + listed))
    names = [name for name, _, _ in rows]

    def format_entry(name, encoding, operands):
        kinds = [o["kind"] for o in operands]
        has_result, has_type = (kind in kinds for kind in RESULT_KINDS)
        group = "Other"
        if has_result and name.startswith("Type"):
            group = "Type"
        elif has_result and name.startswith(("Constant", "SpecConstant")):
            group = "Constant"
        flags = f"{has_result}, {has_type}".lower()
        return f'g("{name}", {encoding}, Class::{group}, {flags}, {specs.get_name(operands)}),'

    aliases = [(alias[2:], i["opname"][2:]) for i in core for alias in i.get("aliases", [])]
    by_name = sorted([(name, name) for name in names] + aliases)
    return (
        "use super::specs::*;\nuse crate::op::{Class, Grammar, Encoding::*, make_grammar as g};\nuse Op::*;\n\n"
        "/// An operation: a core SPIR-V opcode, a `GLSL.std.450` function or one of the IR's own.\n"
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n#[repr(u16)]\n"
        f"pub enum Op {{\n{wrap_items(f'{name},' for name in names)}}}\n"
        f"pub(crate) const COUNT: usize = {len(rows)};\n"
        f"pub(crate) static ALL: [Op; COUNT] = [\n{wrap_items(f'{name},' for name in names)}];\n"
        f"pub(crate) static GRAMMAR: [Grammar; COUNT] = [\n{wrap_items(format_entry(*row) for row in rows)}];\n"
        f"pub(crate) static BY_NAME: [(&str, Op); {len(by_name)}] = [\n"
        + wrap_items(f'("{name}", {op}),' for name, op in by_name)
        + "];\n"
        + generate_lookup_table("FROM_CORE", [i["opcode"] for i in core], names)
        + generate_lookup_table("FROM_GLSL", [i["opcode"] for i in glsl], names[len(core) :])
    )


def get_value(enumerant):
    return int(str(enumerant["value"]), 0)


def generate_operand_kinds(kinds, specs):
    kinds = [kind for kind in kinds if kind["kind"] not in RESULT_KINDS]
    text = (
        "use super::specs::*;\nuse crate::operand::{Category::*, KindInfo, make_enumerant as e};\nuse OperandKind::*;\n\n"
        "/// What an operand's words mean, named as in the grammar.\n"
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n#[repr(u8)]\n"
        f"pub enum OperandKind {{\n{wrap_items(kind['kind'] + ',' for kind in kinds)}}}\n"
        f"pub(crate) static KINDS: [KindInfo; {len(kinds)}] = [\n"
    )
    for kind in kinds:
        category = {"BitEnum": "Mask", "ValueEnum": "Enum", "Composite": "Pair"}.get(kind["category"], kind["category"])
        if "bases" in kind:
            category += f"({', '.join(kind['bases'])})"
        enumerants = sorted(kind.get("enumerants", []), key=get_value)
        listed = wrap_items(
            f'e("{e["enumerant"]}", {get_value(e)}, {specs.get_name(e.get("parameters", []))}),' for e in enumerants
        )
        aliases = wrap_items(f'("{alias}", {get_value(e)}),' for e in enumerants for alias in e.get("aliases", []))
        listed, aliases = ("\n" + lines if lines else "" for lines in (listed, aliases))
        text += f"KindInfo {{ category: {category}, enumerants: &[{listed}], aliases: &[{aliases}] }},\n"
    return text + "];\n"


def generate_newtypes(kinds):
    text = "use crate::newtype::{enumeration, mask};\n\n"
    for kind in kinds:
        if kind["kind"] not in NEWTYPES:
            continue
        names = [(name, get_value(e)) for e in kind["enumerants"] for name in [e["enumerant"], *e.get("aliases", [])]]
        listed = wrap_items(f"{kind['kind'] * name[0].isdigit()}{name} = {number}," for name, number in names)
        text += f"{'mask' if kind['category'] == 'BitEnum' else 'enumeration'}! {{ {kind['kind']}:\n{listed}}}\n"
    return text


def generate_extended_sets(specs):
    text = "use super::specs::*;\nuse crate::extended::{ExtSet, make_instruction as i};\n\n"
    text += f"pub(crate) static SETS: [ExtSet; {len(SETS)}] = [\n"
    for name, file in SETS:
        instructions = sorted(load_grammar(f"extinst.{file}")["instructions"], key=lambda i: i["opcode"])
        listed = wrap_items(
            f'i("{i["opname"]}", {i["opcode"]}, {specs.get_name(i.get("operands", []))}),' for i in instructions
        )
        text += f'ExtSet {{ name: "{name}", instructions: &[\n{listed}] }},\n'
    return text + "];\n"


def generate_extension_names(core: dict) -> str:
    """A sorted table of the extensions that the grammar describes."""
    enumerants = [enumerant for kind in core["operand_kinds"] for enumerant in kind.get("enumerants", [])]
    names = {name for entry in core["instructions"] + enumerants for name in entry.get("extensions", [])}
    names.update(UNLISTED_EXTENSIONS, (name for name, _ in SETS if name.startswith("SPV_")))
    listed = wrap_items(f'"{name}",' for name in sorted(names))
    return f"pub(crate) static EXTENSIONS: [&str; {len(names)}] = [\n{listed}];\n"


def generate_requirements(core: dict, glsl: dict) -> str:
    """Sorted tables of what a module must declare to use an opcode or an enumerant."""
    capability_kind = next(kind for kind in core["operand_kinds"] if kind["kind"] == "Capability")
    numbers = {name: get_value(e) for e in capability_kind["enumerants"] for name in [e["enumerant"], *e.get("aliases", [])]}

    def format_rows(entries: list[tuple[str, dict]]) -> str:
        rows = []
        for key, entry in entries:
            capabilities = ", ".join(f"C({numbers[name]})" for name in entry.get("capabilities", []))
            extensions = ", ".join(f'"{name}"' for name in entry.get("extensions", []))
            version = entry.get("version", "1.0")
            minor = "None" if version == "None" else f"Some({version.split('.')[1]})"
            if capabilities or extensions or version != "1.0":
                rows.append(f"({key}, r(&[{capabilities}], &[{extensions}], {minor})),")
        return wrap_items(rows)

    ops = [(f"Op::{i['opname'][2:]}", i) for i in core["instructions"]]
    ops += [(f"Op::{i['opname']}", i) for i in glsl["instructions"]]
    enumerants = [
        (f"(K::{kind['kind']}, {get_value(e)})", e)
        for kind in core["operand_kinds"]
        for e in sorted(kind.get("enumerants", []), key=get_value)
    ]
    return (
        "use crate::{Capability as C, Op, OperandKind as K, Requirement, requirement::make_requirement as r};\n\n"
        f"pub(crate) static BY_OP: &[(Op, Requirement)] = &[\n{format_rows(ops)}];\n"
        f"pub(crate) static BY_ENUMERANT: &[((K, u32), Requirement)] = &[\n{format_rows(enumerants)}];\n"
    )


def main():
    core = load_grammar("spirv.core")
    kinds = core["operand_kinds"] + load_grammar("extinst.opencl.debuginfo.100")["operand_kinds"]
    specs = SpecLists()
    files = {
        "opcodes": generate_opcodes(core["instructions"], load_grammar("extinst.glsl.std.450")["instructions"], specs),
        "kinds": generate_operand_kinds(kinds, specs),
        "newtypes": generate_newtypes(kinds),
        "requirements": generate_requirements(core, load_grammar("extinst.glsl.std.450")),
        "extended": generate_extended_sets(specs) + generate_extension_names(core),
    }
    files["specs"] = specs.format_source()
    version = "{major_version}.{minor_version}, revision {revision}".format(**core)
    header = (
        f"// @generated by generate.py from the SPIR-V grammar {version}. Do not edit.\n"
        "// The grammar is copyright The Khronos Group Inc., under the MIT licence.\n\n"
    )
    for name, text in files.items():
        (Path(__file__).parent / "src" / "generated" / f"{name}.rs").write_text(header + text)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main()
