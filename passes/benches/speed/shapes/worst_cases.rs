//! Modules that are each the worst case of one algorithm. They scale to 1 MB, where some near SPIR-V's limits on members
//! and cases.

use super::{Shape, Source};

// The parts of a compute shader in assembly, in order.
const HEADER: &str =
    "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\"";
const DECORATIONS: &str = "OpExecutionMode %main LocalSize 1 1 1; OpDecorate %block BufferBlock; OpMemberDecorate \
    %block 0 Offset 0; OpDecorate %buffer DescriptorSet 0; OpDecorate %buffer Binding 0";
const TYPES: &str = "%void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 \
    0; %float = OpTypeFloat 32; %vec2 = OpTypeVector %float 2; %vec4 = OpTypeVector %float 4; \
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown; %texture = OpTypeSampledImage %image; \
    %descriptor = OpTypePointer UniformConstant %texture; %block = OpTypeStruct %float; %binding \
    = OpTypePointer Uniform %block; %uniform = OpTypePointer Uniform %float; %buffer = \
    OpVariable %binding Uniform; %zero = OpConstant %uint 0; %one = OpConstant %uint 1; %two = \
    OpConstant %uint 2; %half = OpConstant %float 0.5; %origin = OpConstantNull %vec2";
const MAIN: &str = "%main = OpFunction %void None %action; %entry = OpLabel";
const INPUTS: &str = "%data = OpAccessChain %uniform %buffer %zero; %x0 = OpLoad %float %data; %index = \
    OpConvertFToU %uint %x0";
const RETURN: &str = "OpReturn; OpFunctionEnd";

pub const WORST_CASE_SHAPES: &[Shape] = &[
    // Closing the loop needs a phi source for each value and each exit.
    Shape {
        name: "live-out-exits",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "<<float l$i;>> for (int i = 0;; i++) { <<l$i = x * $i.5 + float(i);>> if (i >= 1) break; <<if \
                   (d[$i] > x) break;>> } <<x += l$i;>>",
        },
    },
    // Each product moves out of 900 loops.
    Shape {
        name: "nested-invariants",
        flags: "-Os",
        source: Source::Glsl {
            declarations: "",
            body: "<<900|for (int i$i = 0; i$i < k; i$i++) {>> <<d[i899] += x * $i.5;>> <<900|}>>",
        },
    },
    // Each return leaves 450 loops.
    Shape {
        name: "nested-returns",
        flags: "-O",
        source: Source::Glsl {
            declarations: "float f(float a) { <<450|for (int i = 0; i < int(a); i++) { a += 1.0;>> <<if (d[$i] > \
                           a) return a;>> <<450|}>> return a; }",
            body: "x = f(x);",
        },
    },
    // Unrolling each loop makes the trip count of the next constant.
    Shape {
        name: "dependent-loops",
        flags: "--legalize-hlsl",
        source: Source::Glsl {
            declarations: "",
            body: "int j = 1; <<{ int t = 0; for (int i = 0; i < j; i++) t++; j = t; }>> x = float(j);",
        },
    },
    // Promoting each array makes the index into the next constant.
    Shape {
        name: "dependent-arrays",
        flags: "--legalize-hlsl",
        source: Source::Glsl {
            declarations: "",
            body: "int j = 0; <<{ int a[2]; a[0] = 1; a[1] = 0; a[j] += 0; j = a[j]; }>> x = float(j);",
        },
    },
    // Splitting the array makes 64 accesses of each copy.
    Shape {
        name: "whole-array-copies",
        flags: "-O",
        source: Source::Glsl {
            declarations: "shared float s[64], t[64];",
            body: "float a[64]; <<a = s; a[$i % 64] = x; t = a;>>",
        },
    },
    // The common dominator of the uses of each value is far from the last one.
    Shape {
        name: "distant-uses",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "<<float l$i = x * $i.5;>> if (k > 3) { <<d[$i] = l$i;>> <<if (k == $i) d[$i] = 1.0;>> <<d[k + \
                   $i] = l$i;>> }",
        },
    },
    // Each phi is a source of the previous one.
    Shape {
        name: "rotated-phis",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "<<int l$i = 0;>> int l$n = 0; while (k-- > 0) { <<l$i = l$j * 2;>> l$n = k; } x = float(l0);",
        },
    },
    // Each case is a predecessor of the next.
    Shape {
        name: "fall-through-cases",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "switch (k) { <<case $i: x = x * y + $i.5;>> }",
        },
    },
    // All products have one matrix as a factor.
    Shape {
        name: "matrix-sums",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "mat4 m = mat4(v, v.yzwx, v.zwxy, v.wxyz); <<v += m * vec4(d[$i], x, y, 1.0);>>",
        },
    },
    // One product has all the factors.
    Shape {
        name: "scalar-factors",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "<<v = v * x; v = v * y;>>",
        },
    },
    // A test for NaN depends on every operation.
    Shape {
        name: "protected-floats",
        flags: "-O",
        source: Source::Glsl {
            declarations: "",
            body: "<<if (x > $i.5) x = x * y + d[k];>> if (isnan(x)) y = 0.0;",
        },
    },
    // Each forwarded load is the index of the next store.
    Shape {
        name: "forwarded-indices",
        flags: "-O",
        source: Source::Glsl {
            declarations: "layout(binding = 1) buffer Indices { int n[]; };",
            body: "<<n[k] = $j; k = n[k];>>",
        },
    },
    // Every loop can be unswitched.
    Shape {
        name: "invariant-branches",
        flags: "--ssa-rewrite --loop-unswitch",
        source: Source::Glsl {
            declarations: "",
            body: "bool c = k > 3; <<for (int i = 0; i < k; i++) { if (c) x *= $i.5; else y += x; }>>",
        },
    },
    // Every invocation is interpreted in lockstep.
    Shape {
        name: "barriers",
        flags: "-O --verify",
        source: Source::Glsl {
            declarations: "layout(local_size_x = 8) in; shared float s[8];",
            body: "<<s[k % 8] = x; barrier(); x += s[$i % 8]; barrier();>>",
        },
    },
    // Every entry point calls every function.
    Shape {
        name: "shared-call-chain",
        flags: "--remove-unused-interface-variables --resolve-binding-conflicts",
        source: Source::Assembly(&[
            HEADER,
            "<<OpEntryPoint GLCompute %entry$i \"entry$i\">>; <<OpExecutionMode %entry$i LocalSize 1 1 1>>",
            DECORATIONS,
            TYPES,
            "%f0 = OpFunction %void None %action; %leaf = OpLabel; %target = OpAccessChain %uniform %buffer \
             %zero; OpStore %target %half; OpReturn; OpFunctionEnd; <<%f$j = OpFunction %void None %action; \
             %block$i = OpLabel; %call$i = OpFunctionCall %void %f$i; OpReturn; OpFunctionEnd>>; <<%entry$i = \
             OpFunction %void None %action; %start$i = OpLabel; %root$i = OpFunctionCall %void %f$n; OpReturn; \
             OpFunctionEnd>>",
            MAIN,
            INPUTS,
            RETURN,
        ]),
    },
    // Every function has a loop to unroll.
    Shape {
        name: "entry-point-loops",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            "<<OpEntryPoint GLCompute %entry$i \"entry$i\">>; <<OpExecutionMode %entry$i LocalSize 1 1 1>>",
            DECORATIONS,
            TYPES,
            "<<%entry$i = OpFunction %void None %action; %start$i = OpLabel; OpBranch %loop$i; %loop$i = OpLabel; \
             %old$i = OpPhi %uint %zero %start$i %new$i %loop$i; %new$i = OpIAdd %uint %old$i %one; %target$i = \
             OpAccessChain %uniform %buffer %zero; OpStore %target$i %half; %test$i = OpULessThan %bool %new$i \
             %two; OpLoopMerge %end$i %loop$i Unroll; OpBranchConditional %test$i %loop$i %end$i; %end$i = \
             OpLabel; OpReturn; OpFunctionEnd>>",
            MAIN,
            INPUTS,
            RETURN,
        ]),
    },
    // Each array of arrays is used by one of many functions.
    Shape {
        name: "resource-array-functions",
        flags: "--legalize-hlsl",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "<<OpDecorate %t$i DescriptorSet 1; OpDecorate %t$i Binding 0>>",
            TYPES,
            "%row = OpTypeArray %texture %two; %grid = OpTypeArray %row %two; %pointer = OpTypePointer \
             UniformConstant %grid; <<%t$i = OpVariable %pointer UniformConstant>>",
            "<<%f$i = OpFunction %void DontInline %action; %block$i = OpLabel; %element$i = OpAccessChain \
             %descriptor %t$i %zero %one; %image$i = OpLoad %texture %element$i; %texel$i = \
             OpImageSampleExplicitLod %vec4 %image$i %origin Lod %half; %x$j = OpCompositeExtract %float %texel$i \
             0; %target$i = OpAccessChain %uniform %buffer %zero; OpStore %target$i %x$j; OpReturn; \
             OpFunctionEnd>>",
            MAIN,
            INPUTS,
            "<<%call$i = OpFunctionCall %void %f$i>>",
            RETURN,
        ]),
    },
    // The binding of each member depends on all earlier members.
    Shape {
        name: "descriptor-struct",
        flags: "--descriptor-scalar-replacement",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "OpDecorate %t DescriptorSet 1; OpDecorate %t Binding 0",
            TYPES,
            "%struct = OpTypeStruct <<%texture>>; %pointer = OpTypePointer UniformConstant %struct; %t = \
             OpVariable %pointer UniformConstant; <<%k$i = OpConstant %uint $i>>",
            MAIN,
            INPUTS,
            "<<%element$i = OpAccessChain %descriptor %t %k$i; %image$i = OpLoad %texture %element$i; %texel$i = \
             OpImageSampleExplicitLod %vec4 %image$i %origin Lod %x$i; %x$j = OpCompositeExtract %float %texel$i \
             0>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // All descriptors have the same binding.
    Shape {
        name: "many-textures",
        flags: "--split-combined-image-sampler --resolve-binding-conflicts --trim-capabilities --canonicalize-ids",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "<<OpDecorate %t$i DescriptorSet 1; OpDecorate %t$i Binding 0>>",
            TYPES,
            "<<%t$i = OpVariable %descriptor UniformConstant>>",
            MAIN,
            INPUTS,
            "<<%image$i = OpLoad %texture %t$i; %texel$i = OpImageSampleExplicitLod %vec4 %image$i %origin Lod \
             %x$i; %x$j = OpCompositeExtract %float %texel$i 0>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // Each access looks up the decorations of its member.
    Shape {
        name: "decorated-members",
        flags: "-O --eliminate-dead-members",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "OpDecorate %t DescriptorSet 1; OpDecorate %t Binding 0; OpDecorate %struct BufferBlock; \
             OpMemberDecorate %struct 0 Volatile; <<OpMemberDecorate %struct $i Offset $o>>",
            TYPES,
            "%struct = OpTypeStruct <<%float>>; %pointer = OpTypePointer Uniform %struct; %t = OpVariable \
             %pointer Uniform; <<%k$i = OpConstant %uint $i>>",
            MAIN,
            INPUTS,
            "<<%member$i = OpAccessChain %uniform %t %k$i; %y$i = OpLoad %float %member$i; %x$j = OpFAdd %float \
             %y$i %x$i; OpStore %member$i %x$i>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // Each load has a struct of all members as its type.
    Shape {
        name: "wide-loads",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            TYPES,
            "%struct = OpTypeStruct <<%float>>; %pointer = OpTypePointer Workgroup %struct; %t = OpVariable \
             %pointer Workgroup",
            MAIN,
            INPUTS,
            "<<%whole$i = OpLoad %struct %t; %y$i = OpCompositeExtract %float %whole$i $i; %x$j = OpFAdd %float \
             %y$i %x$i; OpControlBarrier %two %two %zero>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // Each access goes through 500 levels of arrays.
    Shape {
        name: "deep-paths",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            TYPES,
            "%level0 = OpTypeStruct %float; <<500|%level$j = OpTypeArray %level$i %one>>; %pointer = \
             OpTypePointer Workgroup %level500; %leaf = OpTypePointer Workgroup %float; %t = OpVariable %pointer \
             Workgroup",
            MAIN,
            INPUTS,
            "%element = OpAccessChain %leaf %t <<500|%index>> %zero; <<OpStore %element %x$i; %y$i = OpLoad \
             %float %element; %x$j = OpFAdd %float %y$i %x$i>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // Splitting the variable repeats each copy at 200 levels.
    Shape {
        name: "deep-struct-copies",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            TYPES,
            "%level0 = OpTypeStruct %float; <<200|%level$j = OpTypeStruct %level$i %float %float>>; %pointer = \
             OpTypePointer Function %level200; %leaf = OpTypePointer Function %float; %shared = OpTypePointer \
             Workgroup %level200; %s = OpVariable %shared Workgroup",
            MAIN,
            "%t = OpVariable %pointer Function",
            INPUTS,
            "%element = OpAccessChain %leaf %t <<201|%zero>>; <<%old$i = OpLoad %level200 %s; OpStore %t %old$i; \
             OpStore %element %x0; %new$i = OpLoad %level200 %t; OpStore %s %new$i>>",
            RETURN,
        ]),
    },
    // Each pointer is a copy of the previous one.
    Shape {
        name: "empty-access-chains",
        flags: "--graphics-robust-access",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            TYPES,
            MAIN,
            INPUTS,
            "%copy0 = OpAccessChain %uniform %data; <<%copy$j = OpAccessChain %uniform %copy$i; %x$j = OpLoad \
             %float %copy$i; OpStore %copy$i %x$i>>",
            RETURN,
        ]),
    },
    // The products differ only in their decorations.
    Shape {
        name: "decorated-duplicates",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "<<OpDecorate %y$i Uniform>>",
            TYPES,
            MAIN,
            INPUTS,
            "<<%y$i = OpFMul %float %x0 %x0; OpStore %data %y$i>>",
            RETURN,
        ]),
    },
    // Every variable stores the same copy of a uniform array.
    Shape {
        name: "shared-array-value",
        flags: "-O",
        source: Source::Assembly(&[
            HEADER,
            DECORATIONS,
            "OpDecorate %t DescriptorSet 1; OpDecorate %t Binding 0; OpDecorate %struct Block; OpMemberDecorate \
             %struct 0 Offset 0; OpDecorate %strided ArrayStride 16",
            TYPES,
            "%length = OpConstant %uint $n; %strided = OpTypeArray %float %length; %array = OpTypeArray %float \
             %length; %struct = OpTypeStruct %strided; %pointer = OpTypePointer Uniform %struct; %t = OpVariable \
             %pointer Uniform; %local = OpTypePointer Function %array; %leaf = OpTypePointer Function %float",
            MAIN,
            "<<%t$i = OpVariable %local Function>>",
            INPUTS,
            "%whole = OpLoad %struct %t; <<%part$i = OpCompositeExtract %float %whole 0 $i>>; %copy = \
             OpCompositeConstruct %array <<%part$i>>; <<OpStore %t$i %copy; %element$i = OpAccessChain %leaf %t$i \
             %index; %y$i = OpLoad %float %element$i; %x$j = OpFAdd %float %y$i %x$i>>; OpStore %data %x$n",
            RETURN,
        ]),
    },
    // The fragment stage reads half of the varyings.
    Shape {
        name: "linked-varyings",
        flags: "link",
        source: Source::Assembly(&[
            "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %vertex \"vertex\" \
             %attribute <<%out$i>>; OpEntryPoint Fragment %fragment \"fragment\" %color <<%in$i>>; \
             OpExecutionMode %fragment OriginUpperLeft; OpDecorate %attribute Location 0; OpDecorate %color \
             Location 0; <<OpDecorate %out$i Location $i; OpDecorate %in$i Location $i>>",
            "%void = OpTypeVoid; %action = OpTypeFunction %void; %float = OpTypeFloat 32; %input = OpTypePointer \
             Input %float; %output = OpTypePointer Output %float; %y0 = OpConstant %float 1; %attribute = \
             OpVariable %input Input; %color = OpVariable %output Output; <<%out$i = OpVariable %output Output; \
             %in$i = OpVariable %input Input>>",
            "%vertex = OpFunction %void None %action; %first = OpLabel; %x0 = OpLoad %float %attribute; <<%x$j = \
             OpFMul %float %x$i %x0; OpStore %out$i %x$j>>",
            RETURN,
            "%fragment = OpFunction %void None %action; %second = OpLabel; <<%value$i = OpLoad %float %in$h; %y$j \
             = OpFAdd %float %y$i %value$i>>; OpStore %color %y$n",
            RETURN,
        ]),
    },
];
