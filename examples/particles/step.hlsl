// One step of particles that fall, and bounce off the plane y = 0.

struct Particle
{
    float3 position;
    uint bounces;
    float3 velocity;
    float restitution;
};

cbuffer Step : register(b0)
{
    float3 gravity;
    float seconds;
    uint count;
};

RWStructuredBuffer<Particle> particles : register(u0);

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID)
{
    if (index >= count)
        return;
    Particle particle = particles[index];
    particle.velocity += gravity * seconds;
    particle.position += particle.velocity * seconds;
    if (particle.position.y < 0)
    {
        particle.position.y = -particle.position.y;
        particle.velocity.y *= -particle.restitution;
        particle.bounces++;
    }
    particles[index] = particle;
}
