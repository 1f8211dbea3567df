import {
  applyDecorators,
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  ForbiddenException,
  Injectable,
  SetMetadata,
  UnauthorizedException,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { ApiBearerAuth } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { AccessService, type Caller } from './access.service.js';

type Audience = Caller['kind'] | 'anyone';
type Request = FastifyRequest & { caller?: Caller };

const AUDIENCE = Symbol('audience');

export const TOKEN_NAMES: Record<Caller['kind'], string> = {
  admin: "an admin's token",
  worker: "a worker's token",
  lease: "a lease's token",
};

/** Who may call a route. One that does not say is for admins. */
export function Allow(audience: Audience): ClassDecorator & MethodDecorator {
  const documented = audience === 'anyone' ? [] : [ApiBearerAuth(audience)];
  return applyDecorators(SetMetadata(AUDIENCE, audience), ...documented);
}

export const Who = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<Request>().caller,
);

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly access: AccessService,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const places = [context.getHandler(), context.getClass()];
    const audience =
      this.reflector.getAllAndOverride<Audience | undefined>(AUDIENCE, places) ?? 'admin';
    if (audience === 'anyone') return true;

    const request = context.switchToHttp().getRequest<Request>();
    const needed = `This needs ${TOKEN_NAMES[audience]}`;
    const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!token)
      throw new UnauthorizedException(`${needed}, sent as "Authorization: Bearer TOKEN".`);
    const caller = await this.access.identify(token);
    if (!caller) throw new UnauthorizedException(`${needed}, and the one given is not known.`);
    if (caller.kind !== audience) {
      throw new ForbiddenException(`${needed}, not ${TOKEN_NAMES[caller.kind]}.`);
    }
    request.caller = caller;
    return true;
  }
}
