//! Measures the GPU time of a pass with timestamp queries.

use std::time::Duration;

use crate::{Gpu, Result};

const SAMPLE_COUNT: usize = 5;

impl Gpu {
    /// Returns the median time of the passes that `submit_pass` submits. It must write a pass's start and end to the
    /// queries 0 and 1.
    pub(crate) fn measure_median_time(&self, submit_pass: impl Fn(&wgpu::QuerySet) -> Result<()>) -> Result<Duration> {
        self.require_feature(wgpu::Features::TIMESTAMP_QUERY, "timestamp queries")?;
        let measure = || self.capture_errors(|| self.measure_pass(&submit_pass));
        // A driver may compile the shader during its first execution.
        measure()?;
        let mut samples = (0..SAMPLE_COUNT).map(|_| measure()).collect::<Result<Vec<_>>>()?;
        samples.sort_unstable();
        Ok(samples[SAMPLE_COUNT / 2])
    }

    fn measure_pass(&self, submit_pass: impl Fn(&wgpu::QuerySet) -> Result<()>) -> Result<Duration> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let query_set = self.device.create_query_set(&descriptor);
        submit_pass(&query_set)?;
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let buffer = self.create_buffer(&[0; size_of::<[u64; 2]>()], usage)?;
        let mut encoder = self.create_encoder();
        encoder.resolve_query_set(&query_set, 0..2, &buffer, 0);
        self.queue.submit([encoder.finish()]);
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&self.read_buffer(&buffer)?);
        let nanoseconds = end.saturating_sub(start) as f64 * f64::from(self.queue.get_timestamp_period());
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}
