use shadewright::passes::fixup_deref_modes;
use shadewright::prelude::*;
use shadewright::testing::{Test, expect};

const PRESERVED_ANALYSES: Analyses = Analyses::BLOCK_INDEX
    .union(Analyses::DOMINANCE)
    .union(Analyses::LIVE_DEFS)
    .union(Analyses::INSTR_INDEX);

const SOURCE: &str = "swir 1
    @Pair = struct { u32, array<u32, 2> }
    var @pair: Private @Pair
    fn @f(%i: u32, %outside: ptr<Private, u32>) {
      %array = DerefStruct @pair, 1
      %element = DerefArray %array, %i
      %cast = DerefCast %element
      %unrelated = DerefCast %outside
      CopyMemory %cast, %unrelated
      Return
    }";

#[module_pass]
fn move_variables_to_workgroup(b: &mut Editor) {
    for var in b.get_globals().iter_variables().collect::<Vec<_>>() {
        b.set_mode(var, Modes::SHARED);
    }
}

#[test]
fn derived_preserved_analyses_match_nir() {
    assert_eq!(
        fixup_deref_modes.get_preserved_analyses(),
        PRESERVED_ANALYSES
    );
}

#[test]
fn preserves_cached_analyses_and_is_idempotent() {
    let mut module = shadewright::text::parse(SOURCE).unwrap();
    pipeline![move_variables_to_workgroup]
        .run(&mut module)
        .unwrap();
    let func = module.iter_functions().next().unwrap();
    module.get_view(func).compute_all_analyses();

    assert_eq!(pipeline![fixup_deref_modes].run(&mut module), Ok(true));
    assert_eq!(
        module.get_view(func).get_cached_analyses(),
        PRESERVED_ANALYSES
    );
    assert_eq!(module.get_view(func).find_stale_analyses(), [""; 0]);
    assert_eq!(pipeline![fixup_deref_modes].run(&mut module), Ok(false));
}

#[test]
fn updates_chains_and_casts_of_derefs_but_not_of_other_pointers() {
    Test::new(
        pipeline![move_variables_to_workgroup, fixup_deref_modes],
        SOURCE,
    )
    .unverified()
    .gives(expect![[r#"
        @Pair = struct { u32, array<u32, 2> }

        var @pair: Workgroup @Pair

        fn @f(%i: u32, %outside: ptr<Private, u32>) {
          %array: ptr<Workgroup, array<u32, 2>> = DerefStruct @pair, 1
          %element: ptr<Workgroup, u32> = DerefArray %array, %i
          %cast: ptr<Workgroup, u32> = DerefCast %element
          %unrelated: ptr<Private, u32> = DerefCast %outside
          CopyMemory %cast, %unrelated
          Return
        }
    "#]]);
}
