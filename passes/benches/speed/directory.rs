//! Benchmarks a directory of modules against spirv-opt.

use crate::spirv_opt_library::SpirvOptLibrary;
use crate::timing::{
    SHADEWRIGHT, get_spirv_opt_output_path, get_temp_path, measure_min_time_with_setup,
    optimize_module, time_process, time_spirv_opt,
};
use shadewright::manager::PassManager;
use shadewright::pipelines::{OPTIMIZE, OPTIMIZE_SIZE};
use shadewright::prelude::{Op, Pipeline, pipeline};
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const LARGE_BYTES: usize = 50_000;

/// Shadewright's measurement, then spirv-opt's.
type Pair = [f64; 2];

struct Row {
    bytes: Vec<u8>,
    size: Pair,
    command: Pair,
    library: Pair,
    round_trip: Pair,
}

pub fn find_modules(directory: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(directory).unwrap_or_else(|error| panic!("{}: {error}", directory.display()));
    let list_files = |path: PathBuf| {
        if path.is_dir() {
            find_modules(&path)
        } else {
            vec![path]
        }
    };
    let mut files: Vec<PathBuf> = entries
        .flat_map(|entry| list_files(entry.expect("the directory is readable").path()))
        .collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "spv"));
    files.sort();
    files
}

pub fn run_benchmark(directory: &Path, flag: &str) {
    let files = find_modules(directory);
    let mut rows: Vec<Row> = files
        .iter()
        .filter_map(|file| run_commands(file, flag))
        .collect();
    time_libraries(
        &mut rows,
        if flag == "-O" {
            OPTIMIZE
        } else {
            OPTIMIZE_SIZE
        },
        &[flag],
        |row| &mut row.library,
    );
    time_libraries(&mut rows, pipeline![], &[], |row| &mut row.round_trip);
    println!("| modules | count | size, mean | size, total | library | command | no passes |");
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    print_row(
        "under 50 KB",
        rows.iter()
            .filter(|row| row.bytes.len() < LARGE_BYTES)
            .collect(),
    );
    print_row(
        "50 KB and up",
        rows.iter()
            .filter(|row| row.bytes.len() >= LARGE_BYTES)
            .collect(),
    );
    print_row("all", rows.iter().collect());
    let output = get_temp_path("directory");
    let [one_thread_seconds, two_thread_seconds] = ["-j1", "-j2"].map(|jobs| {
        let run = |_| time_process(SHADEWRIGHT, &[&flag, &jobs, &directory, &"-o", &output]);
        measure_min_time_with_setup(Duration::from_secs(8), || fs::remove_dir_all(&output), run)
    });
    println!(
        "\nOne of the tools failed on {} of {} modules.",
        files.len() - rows.len(),
        files.len()
    );
    println!(
        "The directory takes {:.0} ms on one thread, and is {:.2}× as fast on two.",
        one_thread_seconds * 1e3,
        one_thread_seconds / two_thread_seconds
    );
}

/// The libraries are timed later, so that no other process has just emptied the caches.
fn run_commands(file: &Path, flag: &str) -> Option<Row> {
    let bytes = fs::read(file).ok()?;
    let output = get_temp_path("ours.spv");
    let command = [
        time_process(SHADEWRIGHT, &[&flag, &file, &"-o", &output])?,
        time_spirv_opt(&[flag], file)?,
    ];
    let size = [output, get_spirv_opt_output_path()]
        .map(|output| count_body_instrs(&fs::read(output).expect("the tool wrote it")));
    Some(Row {
        bytes,
        size,
        command,
        library: [0.0; 2],
        round_trip: [0.0; 2],
    })
}

/// Each library processes all modules once.
fn time_libraries(
    rows: &mut [Row],
    pipeline: Pipeline,
    flags: &[&str],
    times: fn(&mut Row) -> &mut Pair,
) {
    let manager = PassManager::new(pipeline);
    let library = SpirvOptLibrary::load();
    for row in &mut *rows {
        let start = Instant::now();
        black_box(optimize_module(&manager, &row.bytes));
        times(row)[0] = start.elapsed().as_secs_f64();
    }
    rows.iter_mut()
        .for_each(|row| times(row)[1] = library.time_optimization(flags, &row.bytes));
}

fn print_row(name: &str, rows: Vec<&Row>) {
    if rows.is_empty() {
        return;
    }
    let compute_ratio = |pair: fn(&Row) -> Pair| {
        let [shadewright_total, spirv_opt_total] =
            [0, 1].map(|tool| rows.iter().map(|row| pair(row)[tool]).sum::<f64>());
        shadewright_total / spirv_opt_total
    };
    let mean = (rows
        .iter()
        .map(|row| (row.size[0] / row.size[1]).ln())
        .sum::<f64>()
        / rows.len() as f64)
        .exp();
    println!(
        "| {name} | {} | {mean:.3} | {:.3} | {:.1}× | {:.1}× | {:.1}× |",
        rows.len(),
        compute_ratio(|row| row.size),
        compute_ratio(|row| row.library).recip(),
        compute_ratio(|row| row.command).recip(),
        compute_ratio(|row| row.round_trip).recip(),
    );
}

/// The instructions from the first function on, without debug information.
fn count_body_instrs(bytes: &[u8]) -> f64 {
    let words: Vec<u32> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    let mut offset = 5;
    let mut count = 0u32;
    let mut debug_sets = Vec::new();
    while let Some(&first) = words.get(offset) {
        let end = offset + (first >> 16) as usize;
        match Op::from_spirv(first as u16) {
            Some(Op::ExtInstImport)
                if String::from_utf8_lossy(&bytes[offset * 4..end * 4]).contains("DebugInfo") =>
            {
                debug_sets.push(words[offset + 1]);
            }
            Some(Op::ExtInst) if debug_sets.contains(&words[offset + 3]) => {}
            Some(Op::Line | Op::NoLine) => {}
            op => count += u32::from(count > 0 || op == Some(Op::Function)),
        }
        offset = end;
    }
    count.max(1).into()
}
