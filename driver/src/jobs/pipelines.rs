//! Checks the interfaces between the stages that `--pipeline NAME` groups.

use std::collections::BTreeMap;

use hlslc_reflect::{EntryPoint, Stage, Target, check_stage_interface};
use hlslc_support::Map;

use super::{Job, JobList, JobTemplate};
use crate::{Diagnostic, Output, Severity};

/// The graphics stages in pipeline order.
const STAGE_ORDER: [Stage; 7] =
    [Stage::Amplification, Stage::Mesh, Stage::Vertex, Stage::Hull, Stage::Domain, Stage::Geometry, Stage::Pixel];

/// Collects the entry points of compiled jobs, and then checks each pair of consecutive stages.
#[derive(Debug, Default)]
pub struct PipelineChecker {
    /// Keyed by job index. A job that has no single entry point has `None`.
    jobs: Map<usize, Option<(Target, EntryPoint)>>,
}

/// An error in the interface of a pipeline.
#[derive(Debug)]
pub struct PipelineError {
    /// The indices of the jobs that the error applies to.
    pub job_indices: Vec<usize>,
    /// The error, without a location.
    pub diagnostic: Diagnostic,
}

impl PipelineError {
    fn new(pipeline: &str, job_indices: Vec<usize>, reason: &str) -> Self {
        let diagnostic = Diagnostic::without_location(Severity::Error, format!("in pipeline '{pipeline}', {reason}"));
        Self { job_indices, diagnostic }
    }
}

/// The jobs of one line that have one stage and one target.
type JobGroup<'a> = Vec<(usize, &'a EntryPoint)>;

/// Each distinct entry point, with the indices of the jobs that produced it.
type DistinctInterfaces<'a> = Vec<(&'a EntryPoint, Vec<usize>)>;

impl PipelineChecker {
    /// Records the `output` of `job` if the job belongs to a pipeline.
    pub fn add_job(&mut self, job: &Job, output: &Output) {
        if job.template.pipelines.is_empty() {
            return;
        }
        let entry_point = output.reflection.as_ref().and_then(|reflection| match &reflection.entry_points[..] {
            [entry_point] => Some((reflection.target, entry_point.clone())),
            _ => None,
        });
        self.jobs.insert(job.index, entry_point);
    }

    /// Returns whether every job of `templates` has been recorded.
    pub fn has_all_jobs(&self, templates: &[&JobTemplate]) -> bool {
        templates.iter().flat_map(|template| template.job_indices.clone()).all(|index| self.jobs.contains_key(&index))
    }

    /// Checks each pipeline of `list` whose jobs have all been recorded.
    pub fn check_pipelines(&self, list: &JobList) -> Vec<PipelineError> {
        let mut errors = Vec::new();
        for (name, templates) in list.collect_pipelines() {
            if self.has_all_jobs(&templates) {
                self.check_pipeline(name, &templates, list, &mut errors);
            }
        }
        errors
    }

    fn check_pipeline(&self, name: &str, templates: &[&JobTemplate], list: &JobList, errors: &mut Vec<PipelineError>) {
        // Keyed by stage position, then by the first job index of the line.
        let mut targets =
            [Target::Dxil, Target::Spirv].map(|target| (target, BTreeMap::<_, BTreeMap<_, JobGroup>>::new()));
        for template in templates {
            for index in template.job_indices.clone() {
                let stage = self.jobs[&index].as_ref().and_then(|(target, entry_point)| {
                    Some((*target, STAGE_ORDER.iter().position(|&stage| stage == entry_point.stage)?, entry_point))
                });
                let Some((target, position, entry_point)) = stage else {
                    errors.push(PipelineError::new(name, vec![index], "each job must compile one graphics stage"));
                    continue;
                };
                let lines = targets[usize::from(target == Target::Spirv)].1.entry(position).or_default();
                lines.entry(template.job_indices.start).or_default().push((index, entry_point));
            }
        }
        for (target, stages) in &targets {
            if let [lines] = stages.values().collect::<Vec<_>>()[..] {
                let job_indices = lines.values().flatten().map(|job| job.0).collect();
                errors.push(PipelineError::new(name, job_indices, "no other stage is compiled for the same target"));
            }
            for (producer_lines, consumer_lines) in stages.values().zip(stages.values().skip(1)) {
                for producers in producer_lines.values() {
                    for consumers in consumer_lines.values() {
                        check_lines(name, *target, [producers, consumers], list, errors);
                    }
                }
            }
        }
    }
}

/// Checks each producer against each consumer that has the same values for the permutation macros of both lines.
fn check_lines(name: &str, target: Target, lines: [&JobGroup; 2], list: &JobList, errors: &mut Vec<PipelineError>) {
    let templates = lines.map(|jobs| list.get_template(jobs[0].0));
    // Jobs with equal interfaces are checked once, so that the pair count does not grow with unrelated macros.
    let mut groups: BTreeMap<Vec<(&str, &str)>, [DistinctInterfaces; 2]> = BTreeMap::new();
    for (side, jobs) in lines.into_iter().enumerate() {
        let is_shared = |(name, _): &(&str, &str)| templates[1 - side].axes.iter().any(|axis| axis.name == *name);
        for &(index, entry_point) in jobs {
            let mut values: Vec<_> = templates[side].iter_permutation(index).filter(is_shared).collect();
            values.sort_unstable();
            let interfaces = &mut groups.entry(values).or_default()[side];
            match interfaces.iter_mut().find(|interface| interface.0 == entry_point) {
                Some((_, job_indices)) => job_indices.push(index),
                None => interfaces.push((entry_point, vec![index])),
            }
        }
    }
    for [producers, consumers] in groups.values() {
        for (producer, producer_indices) in producers {
            for (consumer, consumer_indices) in consumers {
                for mismatch in check_stage_interface(target, producer, consumer) {
                    let reason = format!("'{}' does not match '{}': {mismatch}", producer.name, consumer.name);
                    errors.push(PipelineError::new(name, [&producer_indices[..], consumer_indices].concat(), &reason));
                }
            }
        }
    }
}
