//! Compares the compile times of hlslc and DXC on a job list. Writes the jobs' output files, as a build does.

use crate::{HLSLC, measure_min_time, run_in_parallel, run_silently, to_milliseconds};
use std::path::Path;
use std::process::Command;

pub fn run_benchmark(dxc: &str, list: &Path) {
    let list = std::path::absolute(list).unwrap();
    let build_command = |flag: &str| {
        let mut command = Command::new(HLSLC);
        command.arg("build").arg(flag).arg(&list);
        command
    };
    let expanded = String::from_utf8(build_command("--print-jobs").output().unwrap().stdout).unwrap();
    let split_line =
        |line| hlslc_driver::split_arguments(line).unwrap().into_iter().map(|word| word.text).collect::<Vec<_>>();
    let compile = |compiler: &str, job: &Vec<String>| {
        run_silently(Command::new(compiler).args(job).current_dir(list.parent().unwrap()))
    };
    let jobs: Vec<Vec<String>> = expanded.lines().map(split_line).collect();
    let common_jobs: Vec<_> = jobs.iter().filter(|job| compile(HLSLC, job) && compile(dxc, job)).collect();
    assert!(!common_jobs.is_empty(), "no job in {} compiles with both hlslc and DXC", list.display());

    let measure_speedup = |job: &&Vec<String>| {
        let [hlslc_time, dxc_time] = [HLSLC, dxc].map(|compiler| measure_min_time(3, || _ = compile(compiler, job)));
        dxc_time.div_duration_f64(hlslc_time)
    };
    let ratios: Vec<f64> = common_jobs.iter().map(measure_speedup).collect();
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let min_ratio = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!("{} of {} jobs compile with both", common_jobs.len(), jobs.len());
    println!("one process a job: {mean:.1} times as fast (geometric mean), and {min_ratio:.1} at least");

    let dxc_time = measure_min_time(1, || run_in_parallel(&jobs, |job| _ = compile(dxc, job)));
    let hlslc_time = measure_min_time(3, || _ = run_silently(&mut build_command("--force")));
    let ratio = dxc_time.div_duration_f64(hlslc_time);
    println!(
        "the whole list: {:.0} ms beside {:.0} ms, {ratio:.1} times as fast",
        to_milliseconds(hlslc_time),
        to_milliseconds(dxc_time)
    );
}
