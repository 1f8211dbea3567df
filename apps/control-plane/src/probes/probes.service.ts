import { Injectable, ServiceUnavailableException } from '@nestjs/common';
import { RUN_STATUSES } from '@plimsoll/api';
import { PrismaClient } from '@plimsoll/database';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { Queues } from '../core/queues.js';
import { WorkersService } from '../fleet/workers.service.js';

type Reading = [label: string, value: number];

@Injectable()
export class ProbesService {
  readonly registry = new Registry();

  constructor(
    private readonly prisma: PrismaClient,
    private readonly queues: Queues,
    workers: WorkersService,
  ) {
    collectDefaultMetrics({ register: this.registry });
    // Gauges whose names end in _total, which Prometheus's own checks reject.
    for (const kind of ['handles', 'requests', 'resources']) {
      this.registry.removeSingleMetric(`nodejs_active_${kind}_total`);
    }
    this.addGauge('plimsoll_runs', 'Stored runs.', 'status', () => this.countRuns());
    this.addGauge('plimsoll_workers', 'Connected workers.', 'region', async () =>
      Object.entries((await workers.list()).regions),
    );
    this.addGauge('plimsoll_shares_waiting', 'Shares that wait for a worker.', 'region', () =>
      this.countOffers(),
    );
  }

  async checkReady(): Promise<void> {
    const unready = (part: string) => () => {
      throw new ServiceUnavailableException(`The ${part} does not answer.`);
    };
    await this.prisma.$executeRaw`SELECT 1`.catch(unready('database'));
    await this.queues.ping().catch(unready('queue'));
  }

  private addGauge(
    name: string,
    help: string,
    label: string,
    read: () => Promise<Reading[]>,
  ): void {
    new Gauge({
      name,
      help,
      labelNames: [label],
      registers: [this.registry],
      async collect() {
        const readings = await read();
        this.reset();
        for (const [labelValue, value] of readings) this.labels(labelValue).set(value);
      },
    });
  }

  private async countRuns(): Promise<Reading[]> {
    const groups = await this.prisma.run.groupBy({ by: ['status'], _count: true });
    return RUN_STATUSES.map((status) => [
      status,
      groups.find((group) => group.status === status)?._count ?? 0,
    ]);
  }

  private async countOffers(): Promise<Reading[]> {
    const groups = await this.prisma.lease.groupBy({
      by: ['region'],
      where: { state: 'offered' },
      _count: true,
    });
    return groups.map(({ region, _count }) => [region ?? '*', _count]);
  }
}
