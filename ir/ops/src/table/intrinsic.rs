//! The kind and properties of operations that are not arithmetic.
//!
//! Properties apply to the opcode. An individual instruction can be more restricted by its operands
//! or its variable, as a volatile load is.

use super::{Group, Kind, Props};
use crate::Op::*;

const PURE: Props = Props::empty();
const SPECULATABLE: Props = Props::SPECULATABLE;
const READS: Props = Props::READS;
const CONVERGENT: Props = Props::CONVERGENT;
const SIDE_EFFECTS: Props = Props::SIDE_EFFECTS;
const WRITES: Props = Props::WRITES.union(SIDE_EFFECTS);
const READS_AND_WRITES: Props = WRITES.union(READS);

#[rustfmt::skip]
pub(super) const GROUPS: &[Group] = &[
    Group(Kind::Undef, SPECULATABLE, &[Undef]),
    Group(Kind::Phi, PURE, &[Phi]),
    Group(Kind::ParallelCopy, SIDE_EFFECTS, &[ParallelCopy]),
    Group(Kind::Call, Props::IMPURE, &[FunctionCall]),
    Group(Kind::Jump, SIDE_EFFECTS, &[Branch, BranchConditional, Switch, Return, ReturnValue, Unreachable]),
    Group(Kind::Jump, Props::IMPURE, &[
        Kill, TerminateInvocation, IgnoreIntersectionKHR, TerminateRayKHR, EmitMeshTasksEXT, AbortKHR,
    ]),
    Group(Kind::Deref, SPECULATABLE, &[DerefVar, DerefStruct, DerefWildcard, DerefCast]),
    // Even forming a pointer out of bounds can be undefined.
    Group(Kind::Deref, PURE, &[DerefArray, DerefPtrAsArray]),

    // Composites. Passes fold them structurally, so they need no evaluator.
    Group(Kind::Alu, SPECULATABLE, &[
        CompositeConstruct, CompositeConstructReplicateEXT, CompositeExtract, CompositeInsert, VectorShuffle,
        CopyObject, CopyLogical,
    ]),
    Group(Kind::Alu, PURE, &[VectorExtractDynamic, VectorInsertDynamic]),
    Group(Kind::Alu, Props::FLOAT, &[
        IsNormal, LessOrGreater, FDot2MixAcc32VALVE, FDot2MixAcc16VALVE, FDot4MixAcc32VALVE,
    ]),
    Group(Kind::Alu, PURE, &[SatConvertSToU, SatConvertUToS, BitCastArrayQCOM, ExtractSubArrayQCOM, BitcastExtractEXT]),

    // Intrinsics that other crates define.
    Group(Kind::Intrinsic, PURE, &[CustomPure]),
    Group(Kind::Intrinsic, READS, &[CustomRead]),
    Group(Kind::Intrinsic, Props::IMPURE, &[CustomImpure]),

    // Memory.
    Group(Kind::Intrinsic, SIDE_EFFECTS, &[FunctionParameter, Register, RegisterElement]),
    Group(Kind::Intrinsic, PURE, &[Nop, LoadInput]),
    Group(Kind::Intrinsic, READS, &[Load, LoadOutput]),
    Group(Kind::Intrinsic, WRITES, &[Store, StoreOutput]),
    Group(Kind::Intrinsic, READS_AND_WRITES, &[CopyMemory, CopyMemorySized]),
    Group(Kind::Intrinsic, WRITES.union(Props::FLOAT), &[Modf, Frexp]),
    Group(Kind::Intrinsic, PURE, &[
        ArrayLength, UntypedArrayLengthKHR, ImageTexelPointer, UntypedImageTexelPointerEXT, AccessChain,
        InBoundsAccessChain, PtrAccessChain, InBoundsPtrAccessChain, UntypedAccessChainKHR,
        UntypedInBoundsAccessChainKHR, UntypedPtrAccessChainKHR, UntypedInBoundsPtrAccessChainKHR, RawAccessChainNV,
        BufferPointerEXT, PtrDiff, SizeOf,
    ]),
    Group(Kind::Intrinsic, SPECULATABLE, &[ConvertPtrToU, ConvertUToPtr]),
    Group(Kind::Intrinsic, SPECULATABLE.union(Props::COMMUTATIVE), &[PtrEqual, PtrNotEqual]),
    // An atomic load can order other accesses, so it counts as a write.
    Group(Kind::Intrinsic, READS_AND_WRITES, &[
        AtomicLoad, AtomicStore, AtomicExchange, AtomicCompareExchange, AtomicCompareExchangeWeak, AtomicIIncrement,
        AtomicIDecrement, AtomicIAdd, AtomicISub, AtomicSMin, AtomicUMin, AtomicSMax, AtomicUMax, AtomicAnd, AtomicOr,
        AtomicXor, AtomicFlagTestAndSet, AtomicFlagClear, AtomicFAddEXT, AtomicFMinEXT, AtomicFMaxEXT, MemoryBarrier,
    ]),
    Group(Kind::Intrinsic, Props::IMPURE, &[ControlBarrier, BeginInvocationInterlockEXT, EndInvocationInterlockEXT]),

    // Stages. An emit reads the outputs and leaves them undefined.
    Group(Kind::Intrinsic, READS_AND_WRITES, &[EmitVertex, EmitStreamVertex, EndPrimitive, EndStreamPrimitive]),
    Group(Kind::Intrinsic, READS.union(CONVERGENT), &[
        InterpolateAtCentroid, InterpolateAtSample, InterpolateAtOffset, IsHelperInvocationEXT, LoadInputAtCentroid,
        LoadInputAtSample, LoadInputAtOffset,
    ]),
    Group(Kind::Intrinsic, CONVERGENT.union(Props::COMPONENTWISE).union(Props::FLOAT), &[
        DPdx, DPdy, Fwidth, DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse,
    ]),
    Group(Kind::Intrinsic, READS.union(SIDE_EFFECTS), &[ReadClockKHR]),
    Group(Kind::Intrinsic, SIDE_EFFECTS, &[AssumeTrueKHR]),
    Group(Kind::Intrinsic, PURE, &[ExpectKHR]),

    // Images. Sampled images cannot change while a shader runs; storage images and attachments can.
    Group(Kind::Intrinsic, Props::SAME_BLOCK, &[SampledImage]),
    Group(Kind::Intrinsic, PURE, &[
        Image, ImageSparseTexelsResident, ConvertUToImageNV, ConvertUToSamplerNV, ConvertUToSampledImageNV,
        ConvertImageToUNV, ConvertSamplerToUNV, ConvertSampledImageToUNV,
    ]),
    Group(Kind::Tex, CONVERGENT, &[
        ImageSampleImplicitLod, ImageSampleDrefImplicitLod, ImageSampleProjImplicitLod, ImageSampleProjDrefImplicitLod,
        ImageSparseSampleImplicitLod, ImageSparseSampleDrefImplicitLod, ImageSparseSampleProjImplicitLod,
        ImageSparseSampleProjDrefImplicitLod, ImageQueryLod, ImageSampleFootprintNV,
        // With `SPV_AMD_texture_gather_bias_lod` a gather computes its level of detail too.
        ImageGather, ImageSparseGather, ImageGatherQCOM,
    ]),
    Group(Kind::Tex, PURE, &[
        ImageSampleExplicitLod, ImageSampleDrefExplicitLod, ImageSampleProjExplicitLod, ImageSampleProjDrefExplicitLod,
        ImageSparseSampleExplicitLod, ImageSparseSampleDrefExplicitLod, ImageSparseSampleProjExplicitLod,
        ImageSparseSampleProjDrefExplicitLod, ImageFetch, ImageSparseFetch, ImageDrefGather, ImageSparseDrefGather,
        ImageQueryFormat, ImageQueryOrder, ImageQuerySizeLod, ImageQuerySize, ImageQueryLevels, ImageQuerySamples,
    ]),
    Group(Kind::Tex, READS, &[FragmentMaskFetchAMD, FragmentFetchAMD]),
    Group(Kind::Intrinsic, READS, &[
        ImageRead, ImageSparseRead, ColorAttachmentReadEXT, DepthAttachmentReadEXT, StencilAttachmentReadEXT,
        TensorReadARM,
    ]),
    Group(Kind::Intrinsic, WRITES, &[ImageWrite, TensorWriteARM]),

    // Subgroups. Demoting an invocation changes the set of active invocations, which is hidden
    // state.
    Group(Kind::Intrinsic, CONVERGENT.union(READS), &[
        GroupNonUniformElect, GroupNonUniformAll, GroupNonUniformAny, GroupNonUniformAllEqual,
        GroupNonUniformBroadcast, GroupNonUniformBroadcastFirst, GroupNonUniformBallot, GroupNonUniformShuffle,
        GroupNonUniformShuffleXor, GroupNonUniformShuffleUp, GroupNonUniformShuffleDown, GroupNonUniformIAdd,
        GroupNonUniformFAdd, GroupNonUniformIMul, GroupNonUniformFMul, GroupNonUniformSMin, GroupNonUniformUMin,
        GroupNonUniformFMin, GroupNonUniformSMax, GroupNonUniformUMax, GroupNonUniformFMax, GroupNonUniformBitwiseAnd,
        GroupNonUniformBitwiseOr, GroupNonUniformBitwiseXor, GroupNonUniformLogicalAnd, GroupNonUniformLogicalOr,
        GroupNonUniformLogicalXor, GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap, GroupNonUniformQuadAllKHR,
        GroupNonUniformQuadAnyKHR, GroupNonUniformRotateKHR, GroupNonUniformPartitionEXT, SubgroupBallotKHR,
        SubgroupFirstInvocationKHR, SubgroupAllKHR, SubgroupAnyKHR, SubgroupAllEqualKHR, SubgroupReadInvocationKHR,
        GroupAll, GroupAny, GroupBroadcast, GroupIAdd, GroupFAdd, GroupFMin, GroupUMin, GroupSMin, GroupFMax,
        GroupUMax, GroupSMax, GroupIMulKHR, GroupFMulKHR, GroupBitwiseAndKHR, GroupBitwiseOrKHR, GroupBitwiseXorKHR,
        GroupLogicalAndKHR, GroupLogicalOrKHR, GroupLogicalXorKHR, GroupIAddNonUniformAMD, GroupFAddNonUniformAMD,
        GroupFMinNonUniformAMD, GroupUMinNonUniformAMD, GroupSMinNonUniformAMD, GroupFMaxNonUniformAMD,
        GroupUMaxNonUniformAMD, GroupSMaxNonUniformAMD,
    ]),
    // A shader call can change the invocation's index and the size of its subgroup.
    Group(Kind::Intrinsic, CONVERGENT.union(READS), &[
        GroupNonUniformInverseBallot, GroupNonUniformBallotBitExtract, GroupNonUniformBallotBitCount,
        GroupNonUniformBallotFindLSB, GroupNonUniformBallotFindMSB,
    ]),

    // Ray queries and hit objects are stored in variables.
    Group(Kind::Intrinsic, PURE, &[ConvertUToAccelerationStructureKHR]),
    Group(Kind::Intrinsic, READS_AND_WRITES, &[
        RayQueryInitializeKHR, RayQueryTerminateKHR, RayQueryGenerateIntersectionKHR, RayQueryConfirmIntersectionKHR,
        RayQueryProceedKHR,
    ]),
    Group(Kind::Intrinsic, READS, &[
        RayQueryGetIntersectionTypeKHR, RayQueryGetRayTMinKHR, RayQueryGetRayFlagsKHR, RayQueryGetIntersectionTKHR,
        RayQueryGetIntersectionInstanceCustomIndexKHR, RayQueryGetIntersectionInstanceIdKHR,
        RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, RayQueryGetIntersectionGeometryIndexKHR,
        RayQueryGetIntersectionPrimitiveIndexKHR, RayQueryGetIntersectionBarycentricsKHR,
        RayQueryGetIntersectionFrontFaceKHR, RayQueryGetIntersectionCandidateAABBOpaqueKHR,
        RayQueryGetIntersectionObjectRayDirectionKHR, RayQueryGetIntersectionObjectRayOriginKHR,
        RayQueryGetWorldRayDirectionKHR, RayQueryGetWorldRayOriginKHR, RayQueryGetIntersectionObjectToWorldKHR,
        RayQueryGetIntersectionWorldToObjectKHR, RayQueryGetIntersectionTriangleVertexPositionsKHR,
        RayQueryGetIntersectionClusterIdNV, RayQueryGetIntersectionSpherePositionNV,
        RayQueryGetIntersectionSphereRadiusNV, RayQueryGetIntersectionLSSPositionsNV,
        RayQueryGetIntersectionLSSRadiiNV, RayQueryGetIntersectionLSSHitValueNV, RayQueryIsSphereHitNV,
        RayQueryIsLSSHitNV,
        HitObjectGetWorldToObjectNV, HitObjectGetObjectToWorldNV, HitObjectGetObjectRayDirectionNV,
        HitObjectGetObjectRayOriginNV, HitObjectGetShaderRecordBufferHandleNV,
        HitObjectGetShaderBindingTableRecordIndexNV, HitObjectGetCurrentTimeNV, HitObjectGetHitKindNV,
        HitObjectGetPrimitiveIndexNV, HitObjectGetGeometryIndexNV, HitObjectGetInstanceIdNV,
        HitObjectGetInstanceCustomIndexNV, HitObjectGetWorldRayDirectionNV, HitObjectGetWorldRayOriginNV,
        HitObjectGetRayTMaxNV, HitObjectGetRayTMinNV, HitObjectIsEmptyNV, HitObjectIsHitNV, HitObjectIsMissNV,
        HitObjectGetWorldToObjectEXT, HitObjectGetObjectToWorldEXT, HitObjectGetObjectRayDirectionEXT,
        HitObjectGetObjectRayOriginEXT, HitObjectGetShaderRecordBufferHandleEXT,
        HitObjectGetShaderBindingTableRecordIndexEXT, HitObjectGetCurrentTimeEXT, HitObjectGetHitKindEXT,
        HitObjectGetPrimitiveIndexEXT, HitObjectGetGeometryIndexEXT, HitObjectGetInstanceIdEXT,
        HitObjectGetInstanceCustomIndexEXT, HitObjectGetWorldRayDirectionEXT, HitObjectGetWorldRayOriginEXT,
        HitObjectGetRayTMaxEXT, HitObjectGetRayTMinEXT, HitObjectIsEmptyEXT, HitObjectIsHitEXT, HitObjectIsMissEXT,
        HitObjectGetRayFlagsEXT,
    ]),

    // Cooperative matrices and vectors, and tensor addressing.
    Group(Kind::Intrinsic, READS.union(CONVERGENT), &[CooperativeMatrixLoadKHR, CooperativeMatrixLoadNV]),
    Group(Kind::Intrinsic, WRITES.union(CONVERGENT), &[CooperativeMatrixStoreKHR, CooperativeMatrixStoreNV]),
    Group(Kind::Intrinsic, CONVERGENT, &[
        CooperativeMatrixMulAddKHR, CooperativeMatrixMulAddNV, CooperativeMatrixConvertUseEXT, CooperativeMatrixGetCoordinateEXT,
        CooperativeMatrixTransposeNV, CompositeConstructCoopMatQCOM, CompositeExtractCoopMatQCOM,
    ]),
    Group(Kind::Intrinsic, READS, &[
        CooperativeVectorLoadNV, CooperativeVectorMatrixMulNV, CooperativeVectorMatrixMulAddNV,
    ]),
    Group(Kind::Intrinsic, WRITES, &[CooperativeVectorStoreNV]),
    Group(Kind::Intrinsic, PURE, &[
        CooperativeMatrixLengthKHR, CooperativeMatrixLengthNV, CreateTensorLayoutNV, TensorLayoutSetDimensionNV,
        TensorLayoutSetStrideNV, TensorLayoutSliceNV, TensorLayoutSetClampValueNV, TensorLayoutSetBlockSizeNV,
        CreateTensorViewNV, TensorViewSetDimensionNV, TensorViewSetStrideNV, TensorViewSetClipNV, TensorQuerySizeARM,
    ]),
];
