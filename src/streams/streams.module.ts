import { Module } from '@nestjs/common';
import { Inbox } from './inbox.js';
import { StreamsService } from './streams.service.js';

@Module({ providers: [Inbox, StreamsService] })
export class StreamsModule {}
