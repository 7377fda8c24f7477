import {
  IsBoolean,
  IsIn,
  IsInt,
  IsNotEmpty,
  IsOptional,
  IsTimeZone,
  Matches,
  Max,
  Min,
  ValidateIf,
} from 'class-validator';
import { validatedFromText } from '../runtime/validated.js';

export type Role = 'api' | 'streams' | 'refits';

/** The environment variables. `docs/settings.md` describes each. */
export class Config {
  @IsInt() @Min(0) @Max(65_535) PORT: number = 3000;
  @IsNotEmpty() HOST: string = '127.0.0.1';
  @IsInt() @Min(0) @Max(10) PROXY_HOPS: number = 0;
  @IsNotEmpty() DATA_DIR: string = './.outcry';

  @IsOptional()
  @Matches(/^[\x21-\x7e]+$/, { message: 'ADMIN_TOKEN must be printable ASCII without spaces' })
  ADMIN_TOKEN?: string;

  @IsOptional()
  @Matches(/^postgres(ql)?:\/\//, { message: 'DATABASE_URL must start with postgres://' })
  DATABASE_URL?: string;

  @IsInt() @Min(2) @Max(200) DATABASE_CONNECTIONS: number = 10;
  @IsInt() @Min(100) DATABASE_TIMEOUT_MS: number = 10_000;

  @IsOptional()
  @Matches(/^\s*[^\s,]+:\d+\s*(,\s*[^\s,]+:\d+\s*)*$/, {
    message: 'KAFKA_BROKERS must be like host:9092,host2:9092',
  })
  KAFKA_BROKERS?: string;

  @Matches(/^[\w.-]+$/) KAFKA_TOPIC_PREFIX: string = 'outcry.';
  @IsNotEmpty() KAFKA_GROUP: string = 'outcry';
  @IsInt() @Min(1000) KAFKA_SESSION_TIMEOUT_MS: number = 15_000;
  @IsBoolean() KAFKA_TLS: boolean = false;
  @IsOptional() KAFKA_TLS_CA_FILE?: string;
  @ValidateIf((config: Config) => !!config.KAFKA_TLS_KEY_FILE) @IsNotEmpty() KAFKA_TLS_CERT_FILE?: string;
  @ValidateIf((config: Config) => !!config.KAFKA_TLS_CERT_FILE) @IsNotEmpty() KAFKA_TLS_KEY_FILE?: string;
  @IsIn(['plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer']) KAFKA_SASL_MECHANISM: string = 'plain';
  @ValidateIf(usesOauth) @IsNotEmpty() KAFKA_USERNAME?: string;
  @ValidateIf((config: Config) => !!config.KAFKA_USERNAME) @IsNotEmpty() KAFKA_PASSWORD?: string;

  @ValidateIf(usesOauth)
  @Matches(/^https?:\/\/[^\s@]+$/, { message: 'KAFKA_OAUTH_TOKEN_URL must be like https://host/token' })
  KAFKA_OAUTH_TOKEN_URL?: string;

  @IsOptional() KAFKA_OAUTH_SCOPE?: string;

  @Matches(/^(api|streams|refits)(,\s*(api|streams|refits))*$/, {
    message: 'ROLES must list some of api, streams and refits, with commas between',
  })
  ROLES: string = 'api,streams,refits';

  @IsInt() @Min(1) @Max(64) JOB_WORKERS: number = 2;
  @IsInt() @Min(1000) JOB_LEASE_MS: number = 15_000;
  @IsInt() @Min(128) JOB_MEMORY_MB: number = 4096;
  /** Its upper bound is about the longest that a timer can wait. */
  @IsInt() @Min(1) @Max(2_000_000) JOB_SECONDS: number = 21_600;
  @IsIn(['debug', 'info', 'warn', 'error', 'silent']) LOG_LEVEL: string = 'info';
  @IsOptional() CONSOLE_NOTICE?: string;
  @IsOptional()
  @Matches(/^[a-z]/i, { message: 'UPGRADE_TIME_ZONE must be an IANA name, such as Europe/Berlin' })
  @IsTimeZone()
  UPGRADE_TIME_ZONE?: string;

  @IsOptional()
  @Matches(/^https?:\/\/\S+$/, { message: 'AUDIT_LLM_URL must be like https://host/v1' })
  AUDIT_LLM_URL?: string;

  @ValidateIf((config: Config) => config.AUDIT_LLM_URL !== undefined) @IsNotEmpty() AUDIT_LLM_MODEL?: string;
  @IsOptional() AUDIT_LLM_KEY?: string;

  hasRole(role: Role): boolean {
    return this.ROLES.includes(role);
  }
}

function usesOauth(config: Config): boolean {
  return config.KAFKA_SASL_MECHANISM === 'oauthbearer';
}

/** An empty variable counts as unset. */
export function readConfig(environment: NodeJS.ProcessEnv): Config {
  const names = Object.keys(new Config()).filter((name) => environment[name]);
  return validatedFromText(Config, Object.fromEntries(names.map((name) => [name, environment[name]])));
}
