import { Module } from '@nestjs/common';
import { Inbox } from './inbox.js';
import { KafkaService } from './kafka.service.js';

@Module({ providers: [Inbox, KafkaService] })
export class KafkaModule {}
