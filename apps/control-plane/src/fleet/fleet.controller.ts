import { buffer } from 'node:stream/consumers';
import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpException,
  HttpStatus,
  Post,
  Put,
  Req,
  Res,
} from '@nestjs/common';
import { ApiConsumes, ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import {
  API_ROOT,
  decodeUploads,
  type Grant,
  type HeartbeatReply,
  heartbeatSchema,
  identitySchema,
  type LeaseStatus,
  leaseStatusSchema,
  MAX_UPLOAD_BYTES,
  MSGPACK,
  type UploadedBatch,
  type WorkerIdentity,
  type WorkerList,
  workerListSchema,
} from '@plimsoll/api';
import { InputError } from '@plimsoll/spec';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Allow, Who } from '../access/access.guard.js';
import type { LeaseHolder } from '../access/access.service.js';
import { clockUs } from '../core/clock.js';
import { signalOf } from '../http/streams.js';
import { LeasesService } from './leases.service.js';
import { WorkersService } from './workers.service.js';

async function uploadsIn({ headers, raw }: FastifyRequest): Promise<UploadedBatch[]> {
  if (headers['content-type'] !== MSGPACK) {
    throw new HttpException(`Send ${MSGPACK}.`, HttpStatus.UNSUPPORTED_MEDIA_TYPE);
  }
  if (!(Number(headers['content-length']) <= MAX_UPLOAD_BYTES)) {
    const message = `An upload needs a Content-Length of at most ${MAX_UPLOAD_BYTES}.`;
    throw new HttpException(message, HttpStatus.PAYLOAD_TOO_LARGE);
  }
  const bytes = await buffer(raw);
  try {
    return decodeUploads(bytes);
  } catch {
    throw new InputError('The upload is damaged.');
  }
}

@ApiTags('fleet')
@Controller(API_ROOT)
export class FleetController {
  constructor(
    private readonly workers: WorkersService,
    private readonly leases: LeasesService,
  ) {}

  @Get('workers')
  @Allow('admin')
  @ApiOperation({ summary: 'Who is connected, by region' })
  @ApiOkResponse({ standardSchema: workerListSchema })
  list(): Promise<WorkerList> {
    return this.workers.list();
  }

  @Post('leases')
  @Allow('worker')
  @ApiOperation({ summary: 'Ask for work: 201 with a lease, or 204 after a short wait' })
  async grant(
    @Body({ schema: identitySchema }) worker: WorkerIdentity,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Grant | null> {
    const grant = await this.leases.grant(worker, signalOf(reply));
    if (!grant) reply.status(HttpStatus.NO_CONTENT);
    return grant;
  }

  @Get('lease/clock')
  @Allow('lease')
  @ApiOperation({ summary: "The control plane's clock, in microseconds" })
  clock(): number {
    return clockUs();
  }

  @Post('lease/heartbeat')
  @Allow('lease')
  @HttpCode(HttpStatus.OK)
  @ApiOperation({ summary: 'Renew the lease and learn what to do: 410 once it has ended' })
  heartbeat(
    @Who() holder: LeaseHolder,
    @Body({ schema: heartbeatSchema }) { revision }: { revision: number },
  ): Promise<HeartbeatReply> {
    return this.leases.heartbeat(holder, revision);
  }

  @Put('lease/status')
  @Allow('lease')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiOperation({ summary: 'Say how far the worker has got' })
  report(
    @Who() holder: LeaseHolder,
    @Body({ schema: leaseStatusSchema }) status: LeaseStatus,
  ): Promise<void> {
    return this.leases.report(holder, status);
  }

  @Post('lease/batches')
  @Allow('lease')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiConsumes(MSGPACK)
  @ApiOperation({ summary: 'Upload batches with their histograms. Each is stored once' })
  async upload(@Who() holder: LeaseHolder, @Req() request: FastifyRequest): Promise<void> {
    await this.leases.store(holder, await uploadsIn(request));
  }

  @Delete('lease')
  @Allow('lease')
  @HttpCode(HttpStatus.NO_CONTENT)
  @ApiOperation({ summary: 'Give the lease up' })
  release(@Who() holder: LeaseHolder): Promise<void> {
    return this.leases.release(holder);
  }
}
