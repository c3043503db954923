import { custom, Simulation } from '../support/simulation';

test.each([undefined, 'quote'])(
  "a handler's answer that is read after a rotation does not leak the secret that it was sent (%s)",
  async (OnCreate) => {
    const sim = new Simulation();
    sim.cloud.secrets.set('db', 'first-canary-password');
    sim.faultAt = ({ name }) =>
      name === 'aws Invoke' && ((sim.faultAt = () => undefined), { die: 'after', abort: true });
    await sim.deploy({ resources: { C: custom({ Value: '{{resolve:secretsmanager:db}}', OnCreate }) } });
    sim.cloud.secrets.set('db', 'second-password');
    await sim.run('destroy');
    const kept = [...sim.state.written, ...sim.runs.written.filter(({ key }) => !key.startsWith('responses/'))];
    expect(sim.cloud.handler.requests.map(({ RequestType }) => RequestType)).toEqual(['Create', 'Delete']);
    expect(kept.filter(({ body }) => body.includes('canary')).map(({ key }) => key)).toEqual([]);
  },
);
