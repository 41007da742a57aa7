//! Simulates falling particles for two seconds with wgpu alone. The compiler runs in `build.rs` and is not linked in.

use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

mod step {
    include!(concat!(env!("OUT_DIR"), "/step.rs"));
}

use step::{Particle, Step};

const PARTICLE_COUNT: u32 = 5;
const STEP_COUNT: u32 = 200;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    // The generated structs include the padding that the shader's layout requires.
    let settings = Step { gravity: [0.0, -9.81, 0.0], seconds: 0.01, count: PARTICLE_COUNT, ..Default::default() };
    let create_particle =
        |height| Particle { position: [0.0, height as f32, 0.0], restitution: 0.8, ..Default::default() };
    let particles: Vec<_> = (1..=PARTICLE_COUNT).map(create_particle).collect();

    let buffer = |contents, usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let uniform = buffer(bytemuck::bytes_of(&settings), BufferUsages::UNIFORM);
    let storage = buffer(bytemuck::cast_slice(&particles), BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let results = buffer(bytemuck::cast_slice(&particles), BufferUsages::MAP_READ | BufferUsages::COPY_DST);

    let source = wgpu::ShaderSource::Wgsl(step::CODE.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: Some(step::ENTRY_POINT),
        compilation_options: Default::default(),
        cache: None,
    });
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(step::PARTICLES_SET),
        entries: &[
            wgpu::BindGroupEntry { binding: step::STEP_BINDING, resource: uniform.as_entire_binding() },
            wgpu::BindGroupEntry { binding: step::PARTICLES_BINDING, resource: storage.as_entire_binding() },
        ],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(step::PARTICLES_SET, &bind_group, &[]);
    for _ in 0..STEP_COUNT {
        pass.dispatch_workgroups(PARTICLE_COUNT.div_ceil(step::THREAD_GROUP_SIZE[0]), 1, 1);
    }
    drop(pass);
    encoder.copy_buffer_to_buffer(&storage, 0, &results, 0, None);
    queue.submit([encoder.finish()]);

    results.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    for (start, end) in particles.iter().zip(bytemuck::cast_slice::<u8, Particle>(&results.get_mapped_range(..)?)) {
        println!("from {} m: at {:.2} m after {} bounces", start.position[1], end.position[1], end.bounces);
    }
    Ok(())
}
