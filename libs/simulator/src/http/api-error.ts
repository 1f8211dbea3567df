const TYPES: Record<number, string> = {
  404: 'NotFoundError',
  429: 'RateLimitError',
  500: 'InternalServerError',
};

/** An answer other than 200, or an error inside a stream. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** The body as vLLM shapes it. */
  toJSON(): object {
    const type = TYPES[this.status] ?? 'BadRequestError';
    return { error: { message: this.message, type, param: null, code: this.status } };
  }
}
